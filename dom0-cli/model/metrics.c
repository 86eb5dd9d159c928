/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/metrics.h"

#include <math.h>
#include <string.h>

/* clang-format off */
#define EVENT(portable_name) {.event = (portable_name)}
#define TERM(number) {.quantity = (number)}
#define COUNT(figure) TERM(figure), TERM(PER_NOTHING), 1, 0
#define TIME(figure) TERM(figure), TERM(PER_NOTHING), 1, NANOSECONDS

const struct metric_info metric_info[] = {
    [METRIC_CPU] = {"cpu_percent", "cpu", "CPU%", "time running, in percent of one CPU",
        TERM(QUANTITY_CPU_NS), TERM(PER_NANOSECOND), 100, 1, IN_TOTALS},
    [METRIC_WAIT] = {"wait_percent", "wait", "WAIT%", "time runnable but waiting for a CPU",
        TERM(QUANTITY_WAIT_NS), TERM(PER_NANOSECOND), 100, 1, IN_TOTALS},
    [METRIC_MISS_RATE] = {"misses_per_second", NULL, "MISS/s", "last-level cache misses a second",
        EVENT("llc-misses"), TERM(PER_NANOSECOND), 1e9, SCALED, IN_TOTALS},
    [METRIC_MISS_SHARE] = {"miss_share_percent", NULL, "SHARE%", "share of all the host's misses",
        EVENT("llc-misses"), TERM(PER_HOST), 100, 1, IN_TOTALS},
    [METRIC_MPKI] = {"mpki", "mpki", "MPKI", "misses per thousand instructions",
        EVENT("llc-misses"), EVENT("instructions"), 1000, 2, IN_TOTALS},
    [METRIC_MISS_RATIO] = {"miss_percent", "miss-ratio", "MISS%",
        "miss ratio: misses per 100 references",
        EVENT("llc-misses"), EVENT("llc-references"), 100, 1, IN_TOTALS},
    [METRIC_IPC] = {"ipc", "ipc", "IPC", "instructions per cycle",
        EVENT("instructions"), EVENT("cycles"), 1, 2, IN_TOTALS},
    [METRIC_SWITCH_RATE] = {"switches_per_second", NULL, "SW/s", "times taken off a CPU, a second",
        TERM(QUANTITY_SWITCHES), TERM(PER_NANOSECOND), 1e9, SCALED, IN_TOTALS},
    [METRIC_MIGRATION_RATE] = {"migrations_per_second", NULL, "MIG/s",
        "moves to another CPU, a second",
        TERM(QUANTITY_MIGRATIONS), TERM(PER_NANOSECOND), 1e9, SCALED, IN_TOTALS},
    {"branch_mpki", "branch-mpki", "BR-MPKI", "mispredicted branches per thousand instructions",
        EVENT("branch-misses"), EVENT("instructions"), 1000, 2, IN_TOTALS},
    {"latency_count", NULL, "WAITS", "waits for a CPU",
        COUNT(FIGURE_LATENCY + LATENCY_COUNT), IN_OTHERS},
    {"latency_mean_ns", "latency-mean", "MEAN",
        "the mean wait for a CPU",
        TIME(FIGURE_LATENCY + LATENCY_MEAN), IN_OTHERS},
    {"latency_p50_ns", "latency-p50", "P50",
        "the median wait for a CPU",
        TIME(FIGURE_LATENCY + LATENCY_P50), IN_OTHERS},
    {"latency_p99_ns", "latency-p99", "P99",
        "the 99th percentile of the wait for a CPU",
        TIME(FIGURE_LATENCY + LATENCY_P99), IN_TOP},
    {"latency_p999_ns", "latency-p999", "P99.9",
        "the 99.9th percentile of the wait for a CPU",
        TIME(FIGURE_LATENCY + LATENCY_P999), IN_OTHERS},
    {"latency_max_ns", "latency-max", "MAX",
        "the longest wait for a CPU",
        TIME(FIGURE_LATENCY + LATENCY_MAX), IN_OTHERS},
    {"wakeup_latency_count", NULL, "WAKEUPS", "waits after a wake-up",
        COUNT(FIGURE_WAKEUP_LATENCY + LATENCY_COUNT), IN_OTHERS},
    {"wakeup_latency_mean_ns", "wakeup-mean", "WAKE-MEAN",
        "the mean wait after a wake-up",
        TIME(FIGURE_WAKEUP_LATENCY + LATENCY_MEAN), IN_OTHERS},
    {"wakeup_latency_p50_ns", "wakeup-p50", "WAKE-P50",
        "the median wait after a wake-up",
        TIME(FIGURE_WAKEUP_LATENCY + LATENCY_P50), IN_OTHERS},
    {"wakeup_latency_p99_ns", "wakeup-p99", "WAKE-P99",
        "the 99th percentile of the wait after a wake-up",
        TIME(FIGURE_WAKEUP_LATENCY + LATENCY_P99), IN_OTHERS},
    {"wakeup_latency_p999_ns", "wakeup-p999", "WAKE-P99.9",
        "the 99.9th percentile of the wait after a wake-up",
        TIME(FIGURE_WAKEUP_LATENCY + LATENCY_P999), IN_OTHERS},
    {"wakeup_latency_max_ns", "wakeup-max", "WAKE-MAX",
        "the longest wait after a wake-up",
        TIME(FIGURE_WAKEUP_LATENCY + LATENCY_MAX), IN_OTHERS},
    {"capped_percent", "capped", "CAPPED%", "time that its cap held it back",
        TERM(QUANTITY_CAPPED_NS), TERM(PER_NANOSECOND), 100, 1, IN_TOP_IF_ANY},
    {"entitled_percent", "entitled", "ENTITLED%", "the CPU% that its weight and cap entitle it to",
        TERM(QUANTITY_ENTITLED_NS), TERM(PER_NANOSECOND), 100, 1, IN_OTHERS},
    {"fairness", "fairness", "FAIRNESS", "1 if all domains got what they are entitled to",
        TERM(FIGURE_FAIRNESS), TERM(PER_NOTHING), 1, 3, IN_OTHERS},
    {"migrations_same_core", NULL, "SAME-CORE", "moves to another thread of the core",
        COUNT(QUANTITY_FIRST_DISTANCE + DISTANCE_CORE), IN_OTHERS},
    {"migrations_same_cache", NULL, "SAME-CACHE", "moves to a core with the same cache",
        COUNT(QUANTITY_FIRST_DISTANCE + DISTANCE_CACHE), IN_OTHERS},
    {"migrations_other_cache", NULL, "OTHER-CACHE", "moves to another cache of the node",
        COUNT(QUANTITY_FIRST_DISTANCE + DISTANCE_NODE), IN_OTHERS},
    {"migrations_other_node", NULL, "OTHER-NODE", "moves to another node",
        COUNT(QUANTITY_FIRST_DISTANCE + DISTANCE_FAR), IN_OTHERS},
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

const char *metric_heading(const struct metrics *metrics, enum metric metric)
{
    g_autofree char *heading =
        g_strconcat(metric_info[metric].heading, metrics->sources[metric].filter, NULL);

    return g_intern_string(heading);
}

struct shown metric_shown(enum metric metric, double value)
{
    int decimals = metric_info[metric].decimals;

    if (decimals == NANOSECONDS)
        return show_ns(value);
    return decimals == SCALED ? show_scaled(value) : show_fixed(value, decimals);
}

enum metric metric_with_key(const char *key)
{
    enum metric metric = 0;

    while (strcmp(metric_info[metric].key, key) != 0) {
        metric++;
        g_assert(metric < metric_count);
    }
    return metric;
}
