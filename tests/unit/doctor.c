/* SPDX-License-Identifier: GPL-2.0-or-later */
/* doctor's verdicts on what the lab cannot stage: other obstacles, Secure Boot, wrong counts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail
#include <glib/gstdio.h>
#include <sched.h>
#include <string.h>

#include "base/fail.h"
#include "commands/doctor/checks.h"
#include "events/counters.h"
#include "support/cpus.h"

/* Matches the glob against a line for each finding: "check verdict: detail -> cure". */
static void expect_findings(GArray *findings, const char *glob)
{
    g_autoptr(GString) text = g_string_new(NULL);

    array_foreach (const struct check_result, found, findings) {
        assert_true(found->cure || found->verdict != VERDICT_FAILED);
        g_string_append_printf(text, "%s %s: %s -> %s\n", found->check,
                               verdict_names[found->verdict], found->detail, found->cure ?: "");
    }
    g_array_unref(findings);
    if (!g_pattern_match_simple(glob, text->str))
        assert_string_equal(text->str, glob);
}

static GArray *findings_with(enum obstacle obstacle, uint32_t status)
{
    struct probe probe = {
        .obstacle = obstacle,
        .failure = {.cause = "cause", .cure = obstacle == OBSTACLE_OTHER ? NULL : "cure"},
        .patched = obstacle == OBSTACLE_STATUS,
        .pmu = intel_cpu(0x55, 4)};
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(struct check_result));

    probe.pmu.status = status;
    if (status == XEN_XCMISS_STATUS_NO_COUNTERS)
        probe.pmu.firmware = probe.pmu.counters;
    check_prerequisites(findings, &probe);
    check_counters(findings, &probe);
    assert_int_equal(findings_count(findings, VERDICT_FAILED), 1);
    return findings;
}

static void each_obstacle_fails_its_own_check(void **state G_GNUC_UNUSED)
{
    expect_findings(findings_with(OBSTACLE_NOT_XEN, 0), "dom0 failed*pmu ok: CPUID*");
    expect_findings(findings_with(OBSTACLE_NOT_DOM0, 0),
                    "dom0 failed: cause -> cure\nroot skipped*");
    expect_findings(findings_with(OBSTACLE_NO_DRIVER, 0), "dom0 failed: cause -> cure*");
    expect_findings(findings_with(OBSTACLE_NOT_ROOT, 0), "dom0 ok*root failed: cause -> cure*");
    expect_findings(findings_with(OBSTACLE_LIBRARY_MISMATCH, 0),
                    "*versions failed: cause -> cure*");
    expect_findings(findings_with(OBSTACLE_ABI_MISMATCH, 0), "*versions failed: cause -> cure*");
    expect_findings(findings_with(OBSTACLE_UNPATCHED, 0), "*patches failed*pmu skipped*");
    expect_findings(findings_with(OBSTACLE_DENIED, 0), "*patches failed*Flask*");
    expect_findings(findings_with(OBSTACLE_OTHER, 0), "*patches failed: cause -> *xl dmesg*");
    expect_findings(findings_with(OBSTACLE_STATUS, XEN_XCMISS_STATUS_OFF), "*patches failed*");
    expect_findings(findings_with(OBSTACLE_STATUS, XEN_XCMISS_STATUS_VPMU), "*vpmu failed*");
    expect_findings(findings_with(OBSTACLE_STATUS, 99), "*vpmu ok*\npmu failed*");
    expect_findings(findings_with(OBSTACLE_STATUS, XEN_XCMISS_STATUS_NO_COUNTERS),
                    "*\npmu ok*counters failed: 0 of 4*firmware's set-up*tsx=0\n");
}

static void expect_secure_boot(const char *sysfs, const char *glob)
{
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(struct check_result));

    check_secure_boot(findings, &(struct probe){0}, sysfs);
    expect_findings(findings, glob);
}

static void secure_boot_is_read_from_the_uefi_variable(void **state G_GNUC_UNUSED)
{
    g_autofree char *sysfs = g_dir_make_tmp(NULL, NULL);
    g_autofree char *folder = g_build_filename(sysfs, "firmware/efi/efivars", NULL);
    g_autofree char *path =
        g_build_filename(folder, "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", NULL);

    expect_secure_boot(sysfs, "secure-boot ok: *no UEFI*");
    g_mkdir_with_parents(folder, 0700);
    expect_secure_boot(sysfs, "secure-boot skipped: *mount -t efivarfs*");
    g_file_set_contents(path, "\6\0\0\0\0", 5, NULL);
    expect_secure_boot(sysfs, "secure-boot ok: off*");
    g_file_set_contents(path, "\6\0\0\0\1", 5, NULL);
    expect_secure_boot(sysfs, "secure-boot warning: on*turn Secure Boot off*");
    for (; strlen(path) >= strlen(sysfs); *strrchr(path, '/') = '\0')
        assert_int_equal(g_remove(path), 0);
}

/* A backend that gives what a sound PMU would, but for the faults that a test sets. */
struct scripted {
    struct backend backend;
    struct event_set events;
    const char *others; /* What another reader starts to count just before us. */
    bool reads_zero;    /* On every core. */
    bool counts_loads;  /* On the E-cores, for llc-misses. */
    double per_line;    /* What llc-misses counts of the stream, unless 0. */
    bool on_zen, no_e_cores, read_fails;
    unsigned noisy_runs; /* The first so many have thrice the instructions. */
    unsigned type, reads, pins, sessions;
    enum chase_kind kind;
};

static int scripted_start(struct backend *backend, const struct event_set *events)
{
    struct scripted *script = (struct scripted *)backend;
    struct event_set others;

    if (script->others && !backend->pmu.nr_events) {
        assert_int_equal(events_resolve(script->others, &backend->pmu, &others), 0);
        backend->pmu.nr_events = events_place(&others, &backend->pmu, backend->pmu.events);
    }
    if (!counters_suffice(events, &backend->pmu))
        return 0;
    if (!script->others && !script->events.count)
        assert_int_equal(events->count, 4);
    script->events = *events;
    script->sessions++;
    return 1;
}

static void scripted_stop(struct backend *backend)
{
    ((struct scripted *)backend)->sessions--;
}

static int scripted_pin(struct backend *backend, unsigned core_type)
{
    struct scripted *script = (struct scripted *)backend;

    script->pins++;
    script->type = core_type;
    script->reads = 0;
    script->kind = CHASE_MEMORY;
    fail("there are none");
    return !(core_type && script->no_e_cores);
}

static int scripted_unpin(struct backend *backend)
{
    ((struct scripted *)backend)->pins--;
    return 0;
}

static double sound_count(const char *event, bool from_memory)
{
    if (!g_strcmp0(event, "cycles"))
        return 300;
    if (!g_strcmp0(event, "instructions"))
        return CHASE_INSTRUCTIONS;
    return g_strcmp0(event, "branches") ? from_memory : CHASE_BRANCHES;
}

/* Every second read ends a run. A load is over after its first quiet run. */
static int scripted_read(struct backend *backend, uint64_t counts[MAX_EVENTS])
{
    struct scripted *script = (struct scripted *)backend;
    bool ends_run = script->reads++ % 2, noisy = ends_run && script->noisy_runs;

    for (unsigned i = 0; i < script->events.count; i++) {
        const char *event = script->events.events[i].portable;
        bool wrong = script->counts_loads && script->type && !g_strcmp0(event, "llc-misses");
        double count = sound_count(event, script->kind != CHASE_CACHED || wrong);

        if (script->kind == CHASE_STREAM && script->per_line && !g_strcmp0(event, "llc-misses"))
            count = script->per_line;
        counts[i] = script->reads_zero ? 0 : count * (noisy ? 3 : 1) * (1 << 18);
    }
    script->noisy_runs -= noisy;
    if (ends_run && !noisy && script->kind != CHASE_STREAM)
        script->kind++;
    return script->read_fails ? fail("the session is over") : 0;
}

static void expect_selftest(struct scripted script, const char *glob)
{
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(struct check_result));
    struct selftest test;
    int policy = sched_getscheduler(0);

    script.backend = (struct backend){.name = "a script",
                                      .pmu = script.on_zen ? amd_cpu(0x17, 0x31) : hybrid_cpu(0x97),
                                      .most_counters = MAX_EVENTS * MAX_TERMS,
                                      .start = scripted_start,
                                      .stop = scripted_stop,
                                      .pin = scripted_pin,
                                      .unpin = scripted_unpin,
                                      .read = scripted_read};
    check_backend(findings, &script.backend, &test);
    selftest_free(&test);
    assert_int_equal(script.pins, 0);
    assert_int_equal(script.sessions, 0);
    assert_int_equal(sched_getscheduler(0), policy);
    expect_findings(findings, glob);
}

static void a_sound_pmu_passes_despite_some_noise(void **state G_GNUC_UNUSED)
{
    expect_selftest((struct scripted){.noisy_runs = 2},
                    "self-test ok: 11 events*P-cores*\nself-test ok: 11 events*E-cores*");
}

static void wrong_counts_fail(void **state G_GNUC_UNUSED)
{
    expect_selftest((struct scripted){.reads_zero = true},
                    "self-test failed: *reads zero on the P-cores*reads zero on the E-cores*");
    expect_selftest(
        (struct scripted){.counts_loads = true},
        "self-test ok*self-test failed: * out of bounds on the E-cores: llc-misses ->*");
    expect_selftest((struct scripted){.read_fails = true},
                    "self-test failed: it could not finish: the session is over*");
}

static void a_stream_must_count_once_a_line(void **state G_GNUC_UNUSED)
{
    expect_selftest((struct scripted){.on_zen = true, .per_line = 0.03},
                    "*self-test failed: *streams*llc-misses 0.03 ->*");
    expect_selftest((struct scripted){.on_zen = true, .per_line = 1.9},
                    "*self-test failed: *streams*llc-misses 1.90 ->*");
    expect_selftest((struct scripted){.per_line = 0.5},
                    "*self-test warning: on the P-cores*llc-misses 0.50 ->*");
}

static void what_was_not_tested_is_no_pass(void **state G_GNUC_UNUSED)
{
    expect_selftest(
        (struct scripted){.no_e_cores = true},
        "self-test ok*P-cores*self-test skipped: not run on the E-cores: there are none*");
    expect_selftest(
        (struct scripted){.on_zen = true, .others = DEFAULT_EVENTS},
        "self-test ok: 6 events*skipped: *none is free for l2-misses, l1d-misses, dtlb*");
    expect_selftest((struct scripted){.on_zen = true, .others = "r1,r2,r4,r5,r6,r7"},
                    "self-test skipped: *none is free for cycles*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_obstacle_fails_its_own_check),
        cmocka_unit_test(secure_boot_is_read_from_the_uefi_variable),
        cmocka_unit_test(a_sound_pmu_passes_despite_some_noise),
        cmocka_unit_test(wrong_counts_fail),
        cmocka_unit_test(a_stream_must_count_once_a_line),
        cmocka_unit_test(what_was_not_tested_is_no_pass),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
