/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/fail.h"
#include "base/file.h"
#include "base/options.h"
#include "commands/commands.h"
#include "commands/report/report.h"
#include "recording/reader.h"

static int choose_subject(struct report_request *request, int by, bool rewarm, bool latency)
{
    int asked = (by >= 0) + rewarm + latency + !!request->victim;

    if (request->format == FORMAT_PERFETTO && (asked || request->window.interval_ns))
        return fail_usage("a Perfetto timeline takes no --by, --latency, --rewarm, --victim or "
                          "--interval: leave them out");
    if (asked > 1 && request->format != FORMAT_HTML)
        return fail_usage("give one of --by, --latency, --rewarm and --victim: --format html shows "
                          "them all");
    if (by == SUBJECT_SLICE && (request->window.interval_ns || request->format == FORMAT_HTML))
        return fail_usage("--by slice gives one list of all slices, so it cannot be used with "
                          "--interval or --format html");
    request->subject = MAX(by, 0);
    if (latency)
        request->subject = SUBJECT_LATENCY;
    if (rewarm)
        request->subject = SUBJECT_REWARM;
    if (request->victim)
        request->subject = SUBJECT_VICTIM;
    return 0;
}

int command_report(int argc, char **argv)
{
    struct report_request request = {.window = WHOLE_RECORDING};
    const char *path = NULL;
    bool force = false, rewarm = false, latency = false;
    int by = -1;
    const struct option_spec options[] = {
        BY_OPTION(&by, SUBJECT_CHOICES),
        {"latency", 0, OPTION_FLAG, &latency, NULL,
         "show waits for a CPU, and who caused the longest"},
        {"rewarm", 0, OPTION_FLAG, &rewarm, NULL,
         "estimate what a preemption or a migration costs"},
        {"victim", 0, OPTION_STRING, &request.victim, "DOMAIN",
         "find the neighbours that cause DOMAIN's misses"},
        DOMAIN_OPTION(&request.glob),
        {"from", 0, OPTION_OFFSET, &request.window.from_ns, "SECONDS",
         "start about this long into the recording"},
        {"to", 0, OPTION_OFFSET, &request.window.to_ns, "SECONDS",
         "stop about this long into the recording"},
        {"interval", 0, OPTION_DURATION, &request.window.interval_ns, "SECONDS",
         "print a table for each interval of this length"},
        {"misses", 0, OPTION_STRING, &request.misses, "EVENT",
         "analyse this event in place of llc-misses"},
        FORMAT_OPTION(&request.format, "text|json|csv|html|perfetto"),
        OUTPUT_OPTION(&path),
        FORCE_OPTION(&force),
        {0},
    };
    struct command_line line = {
        .synopsis = "[OPTION...] RECORDING",
        .description =
            "Explain where the misses in a recording come from. Make the recording with\n"
            "'xcmiss record'. This command needs neither Xen nor root.\n\n"
            "Examples:\n"
            "  xcmiss report run.xcm                 # each domain's totals\n"
            "  xcmiss report run.xcm --victim web1   # which neighbour causes web1's misses\n"
            "  xcmiss report run.xcm --rewarm        # the misses that a preemption costs\n"
            "  xcmiss report run.xcm --by reason     # misses by why each vCPU was picked\n"
            "  xcmiss report run.xcm -o run.html     # all views on one page, with plots",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    struct output output;

    if (options_parse(&line, argc, argv) < 0)
        return -1;
    if (choose_subject(&request, by, rewarm, latency) < 0)
        return -1;
    if (request.window.from_ns >= request.window.to_ns)
        return fail_usage("--to must be later than --from");
    if (path && is_recording(path))
        return fail("%s is a recording: give -o another name", path);
    if (output_open(&output, path, force ? OUTPUT_REPLACE : 0) < 0)
        return -1;

    int status = report_write(line.operands[0], &request, output.stream);

    if (status == 0)
        status = output_commit(&output);
    output_discard(&output);
    return status;
}
