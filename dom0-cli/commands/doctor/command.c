/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xcmiss doctor: checks each link from this process to the counters, and tests the counts. */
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

static json_t *pmu_json(const struct machine *machine)
{
    const struct xen_xcmiss_info *pmu = &machine->pmu;

    return json_pack(
        "{ss ss ss si si si si si si si sI ss ss ss}", "source", machine->patched ? "xen" : "cpuid",
        "brand", cpu_brand(pmu), "name", cpu_model_name(pmu), "family", pmu->family, "model",
        pmu->model, "stepping", pmu->stepping, "status", pmu->status, "flags", pmu->flags,
        "version", pmu->pmu_version, "counter_bits", pmu->counter_bits, "missing_events",
        (json_int_t)pmu->missing_events, "counters", counters_text(pmu->counters), "firmware",
        counters_text(pmu->firmware), "watchdog", counters_text(pmu->watchdog));
}

/* Meant for a bug report, so it names no guest but those with a grant. */
static void print_json(const struct machine *machine, const struct host *host, json_t *findings,
                       json_t *figures)
{
    struct utsname kernel = {0};

    uname(&kernel);
    write_json(stdout,
               json_pack("{si ss ss sb sO sO? so so?}", "schema", 1, "xcmiss", XCMISS_VERSION,
                         "linux", kernel.release, "ok", !findings_count(findings, VERDICT_FAILED),
                         "checks", findings, "self_test", figures, "pmu", pmu_json(machine), "host",
                         host_to_json(host, HOST_WHOLE)));
}

static void print_text(const struct host *host, const json_t *findings, const json_t *figures)
{
    unsigned failed = findings_count(findings, VERDICT_FAILED);

    if (host) {
        g_autofree char *heading = host_heading(host);

        /* The findings tell the rest. */
        printf("%.*s\n\n", (int)strcspn(heading, "\n"), heading);
    }
    findings_print(findings, stdout);
    selftest_print(figures, stdout);
    if (failed)
        printf("\n%u %s failed.\n", failed, failed == 1 ? "check" : "checks");
    else
        printf("\nxcmiss is ready%s.\n", findings_count(findings, VERDICT_WARNING) ||
                                                 findings_count(findings, VERDICT_SKIPPED)
                                             ? ", but see the warnings and skipped checks"
                                             : "");
}

int command_doctor(int argc, char **argv)
{
    enum format format = FORMAT_TEXT;
    bool no_selftest = false;
    struct command_line line = {
        .synopsis = "[OPTION...]",
        .description =
            "Checks each link from here to the counters, and gives the cure for each failure.\n"
            "Then counts a known load, to test the counts. Exits with 1 if a check fails.",
        .options =
            (const struct option_spec[]){
                {"format", 0, OPTION_FORMAT, &format, "text|json", "json suits a bug report"},
                {"no-self-test", 0, OPTION_FLAG, &no_selftest, NULL, "only look: count nothing"},
                {0}},
    };
    struct machine machine;

    if (options_parse(&line, argc, argv))
        return -1;
    machine_open(&machine);

    g_autoptr(Host) host =
        machine.hypervisor ? hypervisor_describe(machine.hypervisor, false) : NULL;
    json_auto_t *findings = json_array(), *figures = NULL;

    check_links(findings, &machine);
    check_cpu(findings, &machine);
    check_counters(findings, &machine);
    check_grants(findings, &machine);
    check_schedulers(findings, host);
    check_secure_boot(findings, &machine, "/sys");
    check_perf(findings, &machine);
    if (!no_selftest)
        figures = check_selftest(findings, &machine);
    machine_close(&machine);

    if (format == FORMAT_JSON)
        print_json(&machine, host, findings, figures);
    else
        print_text(host, findings, figures);
    return findings_count(findings, VERDICT_FAILED) ? EXIT_FAILURE : EXIT_SUCCESS;
}
