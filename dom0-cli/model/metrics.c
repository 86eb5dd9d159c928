/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/metrics.h"

#include <math.h>

const struct metric_info metric_info[METRIC_COUNT] = {
    [METRIC_CPU] = {"cpu_percent", "CPU%", "time running, in percent of one CPU", 1},
    [METRIC_WAIT] = {"wait_percent", "WAIT%", "time runnable but waiting for a CPU", 1},
    [METRIC_MISS_RATE] = {"misses_per_second", "MISS/s", "last-level cache misses a second", -1},
    [METRIC_MISS_SHARE] = {"miss_share_percent", "SHARE%", "share of all the host's misses", 1},
    [METRIC_MPKI] = {"mpki", "MPKI", "misses per thousand instructions", 2},
    [METRIC_MISS_RATIO] = {"miss_percent", "MISS%", "miss ratio: misses per 100 references", 1},
    [METRIC_IPC] = {"ipc", "IPC", "instructions per cycle", 2},
    [METRIC_SWITCH_RATE] = {"switches_per_second", "SW/s", "times taken off a CPU, a second", -1},
    [METRIC_MIGRATION_RATE] = {"migrations_per_second", "MIG/s", "moves to another CPU, a second",
                               -1},
};

static const struct {
    const char *numerator, *denominator;
} needs[METRIC_COUNT] = {
    [METRIC_MISS_RATE] = {"llc-misses", NULL},
    [METRIC_MISS_SHARE] = {"llc-misses", NULL},
    [METRIC_MPKI] = {"llc-misses", "instructions"},
    [METRIC_MISS_RATIO] = {"llc-misses", "llc-references"},
    [METRIC_IPC] = {"instructions", "cycles"},
};

void metrics_init(struct metrics *metrics, const struct event_set *events)
{
    static const char *const filters[] = {"", ":u", ":k"};

    for (unsigned metric = 0; metric < METRIC_COUNT; metric++) {
        typeof(*metrics->sources) *source = &metrics->sources[metric];

        *source = (typeof(*source)){-1, -1, ""};
        for (unsigned i = 0; i < G_N_ELEMENTS(filters) && source->numerator < 0; i++) {
            int numerator = events_find(events, needs[metric].numerator, filters[i]);
            int denominator = events_find(events, needs[metric].denominator, filters[i]);

            if (numerator >= 0 && (denominator >= 0 || !needs[metric].denominator))
                *source = (typeof(*source)){numerator, denominator, filters[i]};
        }
    }
}

bool metric_measured(const struct metrics *metrics, enum metric metric)
{
    return !needs[metric].numerator || metrics->sources[metric].numerator >= 0;
}

static double quotient(double scale, uint64_t numerator, uint64_t denominator)
{
    return denominator ? scale * numerator / denominator : NAN;
}

double metric_value(const struct metrics *metrics, enum metric metric, const struct tally *tally,
                    uint64_t elapsed_ns, const struct tally *host)
{
    int above = metrics->sources[metric].numerator, below = metrics->sources[metric].denominator;

    if (!metric_measured(metrics, metric))
        return NAN;
    switch (metric) {
    case METRIC_CPU:
        return quotient(100, tally->cpu_ns, elapsed_ns);
    case METRIC_WAIT:
        return quotient(100, tally->wait_ns, elapsed_ns);
    case METRIC_MISS_RATE:
        return quotient(1e9, tally->counts[above], elapsed_ns);
    case METRIC_MISS_SHARE:
        return host ? quotient(100, tally->counts[above], host->counts[above]) : NAN;
    case METRIC_MPKI:
        return quotient(1000, tally->counts[above], tally->counts[below]);
    case METRIC_MISS_RATIO:
        return quotient(100, tally->counts[above], tally->counts[below]);
    case METRIC_IPC:
        return quotient(1, tally->counts[above], tally->counts[below]);
    case METRIC_SWITCH_RATE:
        return quotient(1e9, tally->switches, elapsed_ns);
    default:
        return quotient(1e9, tally->migrations, elapsed_ns);
    }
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

    return decimals < 0 ? show_scaled(value) : show_fixed(value, decimals);
}
