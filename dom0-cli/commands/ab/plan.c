/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/plan.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_rng.h>
#include <math.h>

#include "base/text.h"

GArray *plan_steps(const struct experiment *experiment, uint32_t seed)
{
    unsigned width = experiment->variants->len;
    GArray *steps = g_array_new(false, false, sizeof(struct step));
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);

    gsl_rng_set(random, seed);
    for (unsigned pair = 1; pair <= experiment->general.pairs; pair++) {
        for (unsigned i = 0; i < width; i++)
            g_array_append_vals(steps, &(struct step){pair, experiment->variants->pdata[i]}, 1);
        gsl_ran_shuffle(random, &g_array_index(steps, struct step, steps->len - width), width,
                        sizeof(struct step));
    }
    gsl_rng_free(random);
    return steps;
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

static void print_section(void *data, void *out)
{
    const struct section *section = data;

    fprintf(out, "%s\n", section->title);
    print_time(out, "warmup", section->warmup_ns);
    print_time(out, "duration", section->duration_ns);
    print_value(out, "events", section->events);
    print_list(out, "guests", section->guests);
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
    print_time(out, "timeout", section->background ? 0 : section->timeout_ns);
}

void plan_print(const struct experiment *experiment, uint32_t seed, FILE *out)
{
    const struct section *general = &experiment->general;
    g_autoptr(GArray) steps = plan_steps(experiment, seed);
    double seconds = (general->warmup_ns + general->duration_ns) / 1e9 * steps->len;

    print_section((void *)general, out);
    g_ptr_array_foreach(experiment->variants, print_section, out);
    g_ptr_array_foreach(experiment->workloads, print_section, out);

    fprintf(out, "\nOrder, with seed = %u:", seed);
    for (unsigned i = 0; i < steps->len; i++) {
        const struct step *step = &g_array_index(steps, struct step, i);

        if (i % experiment->variants->len == 0)
            fprintf(out, "\n  pair %-6u%s", step->pair, step->variant->name);
        else
            fprintf(out, ", %s", step->variant->name);
    }
    fprintf(out, "\n\n%u runs take %s, plus the time of their %s", steps->len,
            show_time(seconds).text, general->duration_ns ? "setup" : "workloads and setup");
    if (experiment->reboots)
        fprintf(out, " and of %u reboots", steps->len + 1);
    fputs(".\n", out);
}
