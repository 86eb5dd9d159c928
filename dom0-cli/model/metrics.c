/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/metrics.h"

#include <math.h>

/* clang-format off */
#define EVENT(portable_name) {.event = (portable_name)}
#define TERM(number) {.quantity = (number)}

const struct metric_info metric_info[] = {
    [METRIC_CPU] = {"cpu_percent", "cpu", "CPU%", "time running, in percent of one CPU",
        TERM(QUANTITY_CPU_NS), TERM(PER_NANOSECOND), 100, 1},
    [METRIC_WAIT] = {"wait_percent", "wait", "WAIT%", "time runnable but waiting for a CPU",
        TERM(QUANTITY_WAIT_NS), TERM(PER_NANOSECOND), 100, 1},
    [METRIC_MISS_RATE] = {"misses_per_second", NULL, "MISS/s", "last-level cache misses a second",
        EVENT("llc-misses"), TERM(PER_NANOSECOND), 1e9, SCALED},
    [METRIC_MISS_SHARE] = {"miss_share_percent", NULL, "SHARE%", "share of all the host's misses",
        EVENT("llc-misses"), TERM(PER_HOST), 100, 1},
    [METRIC_MPKI] = {"mpki", "mpki", "MPKI", "misses per thousand instructions",
        EVENT("llc-misses"), EVENT("instructions"), 1000, 2},
    [METRIC_MISS_RATIO] = {"miss_percent", "miss-ratio", "MISS%",
        "miss ratio: misses per 100 references",
        EVENT("llc-misses"), EVENT("llc-references"), 100, 1},
    [METRIC_IPC] = {"ipc", "ipc", "IPC", "instructions per cycle",
        EVENT("instructions"), EVENT("cycles"), 1, 2},
    [METRIC_SWITCH_RATE] = {"switches_per_second", NULL, "SW/s", "times taken off a CPU, a second",
        TERM(QUANTITY_SWITCHES), TERM(PER_NANOSECOND), 1e9, SCALED},
    [METRIC_MIGRATION_RATE] = {"migrations_per_second", NULL, "MIG/s",
        "moves to another CPU, a second",
        TERM(QUANTITY_MIGRATIONS), TERM(PER_NANOSECOND), 1e9, SCALED},
    {"branch_mpki", "branch-mpki", "BR-MPKI", "mispredicted branches per thousand instructions",
        EVENT("branch-misses"), EVENT("instructions"), 1000, 2},
};
/* clang-format on */

const unsigned metric_count = G_N_ELEMENTS(metric_info);
G_STATIC_ASSERT(G_N_ELEMENTS(metric_info) <= MAX_METRICS);

static struct metric_source find_source(const struct metric_info *info,
                                        const struct event_set *events)
{
    static const char *const filters[] = {"", ":u", ":k"};

    for (unsigned i = 0; i < G_N_ELEMENTS(filters); i++) {
        int numerator = events_find(events, info->numerator.event, filters[i]);
        int denominator = events_find(events, info->denominator.event, filters[i]);

        if ((numerator >= 0 || !info->numerator.event) &&
            (denominator >= 0 || !info->denominator.event))
            return (struct metric_source){numerator, denominator, filters[i]};
    }
    return (struct metric_source){-1, -1, ""};
}

void metrics_init(struct metrics *metrics, const struct event_set *events)
{
    for (enum metric metric = 0; metric < metric_count; metric++)
        metrics->sources[metric] = find_source(&metric_info[metric], events);
}

bool metric_measured(const struct metrics *metrics, enum metric metric)
{
    const struct metric_info *info = &metric_info[metric];

    if (!info->numerator.event && !info->denominator.event)
        return true;
    return metrics->sources[metric].numerator >= 0 || metrics->sources[metric].denominator >= 0;
}

double metric_of(enum metric metric, double numerator, double denominator)
{
    return denominator > 0 ? metric_info[metric].scale * numerator / denominator : NAN;
}

static int quantity_of(const struct term *term, int event)
{
    return term->event ? QUANTITY_FIRST_EVENT + event : term->quantity;
}

double metric_value(const struct metrics *metrics, enum metric metric, const struct tally *tally,
                    uint64_t elapsed_ns, const struct tally *host)
{
    int above = quantity_of(&metric_info[metric].numerator, metrics->sources[metric].numerator);
    int below = quantity_of(&metric_info[metric].denominator, metrics->sources[metric].denominator);

    if (!metric_measured(metrics, metric))
        return NAN;
    if (below == PER_NANOSECOND)
        return metric_of(metric, TALLY_AT(tally, above), elapsed_ns);
    if (below == PER_HOST)
        return metric_of(metric, TALLY_AT(tally, above), host ? TALLY_AT(host, above) : 0);
    return metric_of(metric, TALLY_AT(tally, above), TALLY_AT(tally, below));
}

const char *metric_heading(const struct metrics *metrics, enum metric metric)
{
    g_autofree char *heading =
        g_strconcat(metric_info[metric].heading, metrics->sources[metric].filter, NULL);

    return g_intern_string(heading);
}

struct shown metric_shown(enum metric metric, double value)
{
    int decimals = metric_info[metric].decimals;

    return decimals == SCALED ? show_scaled(value) : show_fixed(value, decimals);
}
