/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/plan.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_rng.h>
#include <math.h>

#include "base/text.h"

/*
 * Runs of equal length would meet the scheduler in the same phase each time, and so always cut the
 * same guest's turn short. A delay of up to a few time slices makes that noise instead of a bias.
 */
static int max_delay_us(const struct experiment *experiment)
{
    return CLAMP(experiment->general.duration_ns / NS_PER_US / 5, 30000, 300000);
}

GArray *plan_runs(const struct experiment *experiment, uint32_t seed)
{
    unsigned width = experiment->variants->len;
    GArray *plan = g_array_new(false, false, sizeof(struct planned_run));
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    g_autoptr(GRand) delays = g_rand_new_with_seed(seed);

    gsl_rng_set(random, seed);
    for (unsigned pair = 1; pair <= experiment->general.pairs; pair++) {
        array_foreach (const struct section, variant, experiment->variants)
            g_array_append_vals(
                plan,
                &(struct planned_run){pair, variant,
                                      g_rand_int_range(delays, 0, max_delay_us(experiment))},
                1);
        gsl_ran_shuffle(random, plan_at(plan, plan->len - width), width,
                        sizeof(struct planned_run));
    }
    gsl_rng_free(random);
    return plan;
}

struct shown show_time(double seconds)
{
    long long whole = llround(seconds);
    struct shown shown;

    if (seconds < 59.5)
        snprintf(shown.text, sizeof(shown.text), "%.3g s", seconds);
    else if (whole < 3600)
        snprintf(shown.text, sizeof(shown.text), "%d min %02d s", (int)whole / 60, (int)whole % 60);
    else
        snprintf(shown.text, sizeof(shown.text), "%u h %02u min", (unsigned)(whole / 3600),
                 (unsigned)(whole / 60 % 60));
    return shown;
}

static void print_value(FILE *out, const char *key, const char *value)
{
    g_autofree char *printable = value && *value ? text_printable(value) : NULL;

    if (printable)
        fprintf(out, "  %-11s%s\n", key, printable);
}

static void print_time(FILE *out, const char *key, uint64_t ns)
{
    print_value(out, key, ns ? show_time(ns / 1e9).text : NULL);
}

static void print_list(FILE *out, const char *key, char **values)
{
    for (; values && *values; values++)
        print_value(out, key, *values);
}

static void print_section(const struct section *section, FILE *out)
{
    fprintf(out, "%s\n", section->title);
    print_time(out, "warmup", section->warmup_ns);
    print_time(out, "duration", section->duration_ns);
    print_value(out, "events", section->events);
    print_list(out, "guests", section->guests);
    print_value(out, "primary", section->primary);
    print_value(out, "record", section->record ? "yes" : NULL);
    print_value(out, "value", section->value);
    print_value(out, "xen", section->build.image);
    print_value(out, "build id", section->build.id);
    print_value(out, "xen-args", section->xen_args);
    print_value(out, "scheduler", section->scheduler);
    print_list(out, "setup", section->setup);
    print_list(out, "teardown", section->teardown);
    print_value(out, "domain", section->domain);
    print_value(out, section->background ? "background" : "run", section->run);
    print_value(out, "score", section->score);
    print_value(out, "better", section->better);
    print_value(out, "unit", section->unit);
    print_time(out, "timeout", section->background ? 0 : section->timeout_ns);
    array_foreach (const struct section, score, section->named_scores)
        print_section(score, out);
}

void plan_print(const struct experiment *experiment, uint32_t seed, FILE *out)
{
    const struct section *general = &experiment->general;
    g_autoptr(GArray) plan = plan_runs(experiment, seed);
    double seconds = (general->warmup_ns + general->duration_ns) / 1e9 * plan->len;

    print_section(general, out);
    array_foreach (const struct section, variant, experiment->variants)
        print_section(variant, out);
    array_foreach (const struct section, workload, experiment->workloads)
        print_section(workload, out);

    fprintf(out, "\nOrder, with seed = %u:", seed);
    for (unsigned i = 0; i < plan->len; i++) {
        const struct planned_run *run = plan_at(plan, i);

        if (i % experiment->variants->len == 0)
            fprintf(out, "\n  pair %-6u%s", run->pair, run->variant->name);
        else
            fprintf(out, ", %s", run->variant->name);
    }
    fprintf(out, "\n\n%u runs take %s, plus the time of their %s", plan->len,
            show_time(seconds).text, general->duration_ns ? "setup" : "workloads and setup");
    if (experiment->reboots)
        fprintf(out, " and of %u reboots", plan->len + 1);
    fputs(".\n", out);
}
