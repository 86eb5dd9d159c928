/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test's readings as findings. */
#include "base/fail.h"
#include "commands/doctor/checks.h"
#include "events/models.h"

static const char check[] = "self-test";

static bool passes_chase(const struct reading *reading)
{
    return reading_in_bounds(reading, CHASE_MEMORY) && reading_in_bounds(reading, CHASE_CACHED);
}

/*
 * Intel's events are the CPU's own, and on some cores leave out prefetches. AMD's are our choice of
 * counters, so a wrong count there is a failure.
 */
static void judge_stream(GArray *findings, const struct selftest *test, unsigned type)
{
    g_autoptr(GString) wrong = g_string_new(NULL);

    array_foreach (const struct reading, reading, test->readings)
        if (reading->core_type == type && passes_chase(reading) &&
            !reading_in_bounds(reading, CHASE_STREAM))
            g_string_append_printf(wrong, "%s%s %.2f", wrong->len ? ", " : "", reading->event,
                                   reading->counts[CHASE_STREAM]);
    if (wrong->len)
        finding(findings, check,
                test->pmu.vendor == XEN_XCMISS_VENDOR_AMD ? VERDICT_FAILED : VERDICT_WARNING,
                "turn off the hardware prefetchers in the firmware's set-up for exact counts, and "
                "report this with the output of 'xcmiss doctor --format json'",
                "on the %s, a guest that streams through memory is miscounted. Each line should "
                "count once, but gave %s",
                core_type_name(&test->pmu, type), wrong->str);
}

static void judge_core_type(GArray *findings, const struct backend *backend,
                            const struct selftest *test, unsigned type)
{
    const char *cores = core_type_name(&backend->pmu, type);
    g_autoptr(GString) wrong = g_string_new(NULL);
    unsigned count = 0, still = 0, sound = 0;

    array_foreach (const struct reading, reading, test->readings) {
        bool zero = !reading->counts[CHASE_MEMORY] && !reading->counts[CHASE_CACHED];

        if (reading->core_type != type)
            continue;
        count++;
        still += zero;
        sound += reading_in_bounds(reading, CHASE_STREAM);
        if (!passes_chase(reading))
            g_string_append_printf(wrong, "%s%s%s", wrong->len ? ", " : "", reading->event,
                                   zero ? " (reads zero)" : "");
    }
    if (count && still == count)
        finding(findings, check, VERDICT_FAILED,
                "a hypervisor above this machine may be faking the PMU: have it expose the real "
                "one, or use a physical host",
                "the PMU is advertised, but every counter reads zero on the %s", cores);
    else if (wrong->len)
        finding(findings, check, VERDICT_FAILED,
                "do not rely on these events. If it happens again while dom0 is quiet, report it "
                "with the output of 'xcmiss doctor --format json'",
                "the known load gave counts that are out of bounds on the %s: %s", cores,
                wrong->str);
    else if (sound)
        finding(findings, check, VERDICT_OK, NULL, "%u %s within bounds on the %s, through %s",
                sound, sound == 1 ? "event is" : "events are", cores, backend->name);
    judge_stream(findings, test, type);
    if (test->not_reached[type])
        finding(findings, check, VERDICT_SKIPPED,
                "run doctor where it can use such a core: 'xl cpupool-list -c' shows the pools",
                "not run on the %s: %s", cores, test->not_reached[type]);
}

void check_backend(GArray *findings, struct backend *backend, struct selftest *test)
{
    if (selftest_run(backend, test))
        finding(findings, check, VERDICT_FAILED,
                "run doctor again; if this stays, look in 'xl dmesg', and report it with the "
                "output of 'xcmiss doctor --format json'",
                "it could not finish: %s", failure_message());
    else if (!test->readings->len && !test->not_counted->len && !test->not_reached[0])
        finding(findings, check, VERDICT_SKIPPED, NULL, "no portable event can be counted here");
    for (unsigned type = 0; type < cpu_model_of(&backend->pmu).type_count; type++)
        judge_core_type(findings, backend, test, type);
    if (test->not_counted->len) {
        g_ptr_array_add(test->not_counted, NULL);

        g_autofree char *names = g_strjoinv(", ", (char **)test->not_counted->pdata);

        finding(findings, check, VERDICT_SKIPPED, "run doctor when nothing else is counting",
                "the counters are in use, and none is free for %s", names);
    }
}

void check_selftest(GArray *findings, const struct probe *probe, struct selftest *test)
{
    g_autofree struct backend *backend = NULL;

    if (!probe->obstacle)
        backend = xen_backend_new(probe->hypervisor, &probe->pmu);
    else if (probe->obstacle == OBSTACLE_NOT_XEN)
        backend = perf_backend_new(&probe->pmu);
    else
        fail("until Xen can count");
    if (backend)
        check_backend(findings, backend, test);
    else
        finding(findings, check, VERDICT_SKIPPED, NULL, "%s", failure_message());
}
