/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xcmiss doctor: checks all that counting depends on, and tests the counts. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/json.h"
#include "base/options.h"
#include "commands/commands.h"
#include "commands/doctor/checks.h"
#include "events/counters.h"
#include "events/local.h"
#include "events/models.h"

static json_t *pmu_json(const struct probe *probe)
{
    const struct xen_xcmiss_info *pmu = &probe->pmu;

    return json_pack(
        "{ss ss ss si si si si si si si sI ss ss ss}", "source", probe->patched ? "xen" : "cpuid",
        "brand", cpu_brand(pmu), "name", cpu_model_name(pmu), "family", pmu->family, "model",
        pmu->model, "stepping", pmu->stepping, "status", pmu->status, "flags", pmu->flags,
        "version", pmu->pmu_version, "counter_bits", pmu->counter_bits, "missing_events",
        (json_int_t)pmu->missing_events, "counters", counters_text(pmu->counters), "firmware",
        counters_text(pmu->firmware), "watchdog", counters_text(pmu->watchdog));
}

/* Meant for a bug report, so it names no guest but those with counter access. */
static void print_json(const struct probe *probe, const struct host *host, GArray *findings,
                       const struct selftest *test)
{
    struct utsname kernel = {0};

    uname(&kernel);
    write_json(stdout,
               json_pack("{si ss ss sb so so? so so?}", "schema", 1, "xcmiss", XCMISS_VERSION,
                         "linux", kernel.release, "ok", !findings_count(findings, VERDICT_FAILED),
                         "checks", findings_json(findings), "self_test", selftest_json(test), "pmu",
                         pmu_json(probe), "host", host_to_json(host, HOST_WHOLE)));
}

static void print_text(const struct host *host, const GArray *findings, const struct selftest *test)
{
    unsigned failed = findings_count(findings, VERDICT_FAILED);
    bool doubts =
        findings_count(findings, VERDICT_WARNING) + findings_count(findings, VERDICT_SKIPPED);

    if (host) {
        g_autofree char *heading = host_heading(host);

        /* The findings tell the rest. */
        printf("%.*s\n\n", (int)strcspn(heading, "\n"), heading);
    }
    findings_print(findings, stdout);
    selftest_print(test, stdout);
    if (failed)
        printf("\n%u %s failed.\n", failed, failed == 1 ? "check" : "checks");
    else
        printf("\nxcmiss is ready%s.\n", doubts ? ", but see the warnings and skipped checks" : "");
}

int command_doctor(int argc, char **argv)
{
    enum format format = FORMAT_TEXT;
    bool no_selftest = false;
    struct command_line line = {
        .synopsis = "[OPTION...]",
        .description =
            "Check that this host can count cache misses, and say how to fix what is wrong.\n"
            "Then test the counters on a load whose misses are known. The exit status is 1\n"
            "if a check fails.\n\n"
            "Examples:\n"
            "  xcmiss doctor                              # check this host\n"
            "  xcmiss doctor --format json >doctor.json   # save the result for a bug report",
        .options = (const struct option_spec[]){{"format", 0, OPTION_FORMAT, &format, "text|json",
                                                 "output format (default: text)"},
                                                {"no-self-test", 0, OPTION_FLAG, &no_selftest, NULL,
                                                 "skip the test of the counters"},
                                                {0}},
    };
    struct probe probe;

    if (options_parse(&line, argc, argv))
        return -1;
    probe_open(&probe);

    g_autoptr(Host) host = probe.hypervisor ? hypervisor_describe(probe.hypervisor, false) : NULL;
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(struct check_result));
    struct selftest test = {0};

    check_prerequisites(findings, &probe);
    check_cpu(findings, &probe);
    check_counters(findings, &probe);
    check_counter_access(findings, &probe);
    check_schedulers(findings, host);
    check_secure_boot(findings, &probe, "/sys");
    check_builds(findings, "/");
    check_perf(findings, &probe);
    if (!no_selftest)
        check_selftest(findings, &probe, &test);
    probe_close(&probe);

    if (format == FORMAT_JSON)
        print_json(&probe, host, findings, &test);
    else
        print_text(host, findings, &test);
    selftest_free(&test);
    return findings_count(findings, VERDICT_FAILED) ? EXIT_FAILURE : EXIT_SUCCESS;
}
