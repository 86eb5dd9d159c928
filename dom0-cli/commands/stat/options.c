/* SPDX-License-Identifier: GPL-2.0-or-later */
/* stat's options, and what it says to those of perf stat that it lacks. */
#include "base/fail.h"
#include "base/measurement.h"
#include "commands/stat/stat.h"

#define NO_PROCESSES                                                                               \
    "Xen sees no processes. Choose guests with --domain, or count inside one after 'xcmiss allow'"
#define BY_PLACE(rows)                                                                             \
    "a vCPU moves between CPUs, so record it, and use 'xcmiss report --by " rows "'"

static const struct foreign_option perf_options[] = {
    {'p', "pid", NO_PROCESSES},
    {'t', "tid", NO_PROCESSES},
    {'i', "no-inherit",
     "xcmiss counts the whole host, and the command only sets the time. Leave it out"},
    {'G', "cgroup for-each-cgroup", "choose guests with --domain"},
    {0, "per-thread", "use --by vcpu"},
    {'C', "cpu", BY_PLACE("cpu")},
    {'A', "no-aggr per-core percore-show-thread", BY_PLACE("cpu")},
    {0, "per-cache per-cluster per-die", BY_PLACE("llc")},
    {0, "per-socket per-node", BY_PLACE("node")},
    {'d', "detailed", "name more events, as in -e instructions,llc-misses,l1d-misses,dtlb-misses"},
    {'D', "delay", "wait first, or cut the start off a recording with 'xcmiss report --from'"},
    {0, "timeout interval-count", "stop with -d SECONDS"},
    {0, "interval-clear", "use 'xcmiss top'"},
    {0, "summary no-csv-summary",
     "for intervals and their totals, use 'xcmiss record' and 'xcmiss report'"},
    {'j', "json json-output", "use --format json"},
    {0, "append",
     "send standard output to the file with >>; 'xcmiss compare' reads many runs from one file"},
    {0, "log-fd", "the results go to standard output, or to -o FILE"},
    {0, "table", "for each run's figures, use --format csv"},
    {0, "pre post", "an experiment has commands for that: see 'xcmiss ab --help'"},
    {'S', "sync", "run sync first"},
    {0, "all-user", "add :u to the events, as in -e '{cycles,llc-misses}:u'"},
    {0, "all-kernel", "add :k to the events, as in -e '{cycles,llc-misses}:k'"},
    {0, "pfm-events", "-e takes libpfm4's names too"},
    {'g', "group", "all events are counted together all the time. Leave it out"},
    {'c', "scale no-scale", "counts are never multiplexed or scaled. Leave it out"},
    {'B', "big-num no-big-num",
     "text has separators for thousands, and --format csv and -x have none"},
    {'M', "metrics metric-only metric-no-group metric-no-merge metric-no-threshold",
     "MPKI, IPC and the other metrics appear by themselves when their events are counted"},
    {'T', "transaction topdown td-level smi-cost iostat record-tpebs",
     "xcmiss has no such set of events. Name them with -e: see 'xcmiss list'"},
    {0, "cputype no-merge hybrid-merge",
     "each event is counted on both types of core, and " BY_PLACE("cpu")},
    {'n', "null", "xcmiss always counts some event: use -e instructions"},
    {'v', "verbose", "'xcmiss list' shows each event's code and counters"},
    {0, "quiet", "use -o /dev/null"},
    {'b', "bpf-prog bpf-counters bpf-attr-map", "Xen reads the counters, and has no BPF"},
    {0, "control",
     "end the count with SIGINT, or cut a recording with 'xcmiss report --from --to'"},
    {0, "filter", "it is for Linux's tracepoints, which Xen does not see"},
    {0},
};

static int check(const struct stat_command *stat)
{
    if (stat->interval_ns && stat->interval_ns < NS_PER_MS)
        return fail_usage("-I: each interval interrupts every CPU, so the least is 1ms");
    if (stat->interval_ns && stat->repeats)
        return fail_usage("give either -I or -r, not both");
    if (stat->repeats && !stat->duration_ns && !stat->command)
        return fail_usage("-r needs runs that end: give -d or a command");
    if (stat->separator && stat->format == FORMAT_JSON)
        return fail_usage(
            "-x writes perf's fields, which are not JSON: leave out -x or --format json");
    return measurement_check(stat->duration_ns, stat->command);
}

int stat_parse(struct stat_command *stat, int argc, char **argv)
{
    bool all_cpus;
    const struct option_spec options[] = {
        DURATION_OPTION(&stat->duration_ns),
        EVENTS_OPTION(&stat->events),
        DOMAIN_OPTION(&stat->glob),
        BY_OPTION(&stat->by, "domain|vcpu"),
        {"interval-print", 'I', OPTION_MILLISECONDS, &stat->interval_ns, "MSECS",
         "print the counts every MSECS milliseconds"},
        {"repeat", 'r', OPTION_COUNT, &stat->repeats, "N",
         "measure N times; text shows the means, JSON each run"},
        {"field-separator", 'x', OPTION_STRING, &stat->separator, "SEP",
         "print as 'perf stat -x' does, with SEP between fields"},
        {"all-cpus", 'a', OPTION_FLAG, &all_cpus, NULL,
         "ignored, since every CPU is always counted"},
        FORMAT_OPTION(&stat->format, "text|json|csv"),
        OUTPUT_OPTION(&stat->path),
        FORCE_OPTION(&stat->force),
        {0},
    };
    struct command_line line = {
        .synopsis = "[OPTION...] [-d SECONDS | -- COMMAND...]",
        .description =
            "Count each domain's cache misses and waits, and print the totals. It counts for\n"
            "a time, while a command runs, or until Ctrl-C. The whole host is counted,\n"
            "including domains that start or end meanwhile: a command only sets the time.\n\n"
            "Examples:\n"
            "  xcmiss stat -d 10                                # count for ten seconds\n"
            "  xcmiss stat -o base/1.json -- ssh web1 ./bench   # keep a run, to compare it\n"
            "  xcmiss stat -d 5 -e instructions,l2-misses       # count other events",
        .options = options,
        .foreign_tool = "perf stat",
        .foreign = perf_options,
        .takes_command = true,
    };

    if (options_parse(&line, argc, argv) < 0)
        return -1;
    stat->command = line.command;
    if (!g_strcmp0(stat->separator, "\\t"))
        stat->separator = "\t";
    return check(stat);
}
