/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/fail.h"
#include "base/file.h"
#include "base/measurement.h"
#include "base/options.h"
#include "commands/commands.h"
#include "commands/record/record.h"

int command_record(int argc, char **argv)
{
    struct record_request request = {.period_ns = DEFAULT_PERIOD_NS, .max_size = UINT64_MAX};
    bool force = false;
    const struct option_spec options[] = {
        OUTPUT_OPTION(&request.path),
        FORCE_OPTION(&force),
        EVENTS_OPTION(&request.events),
        DURATION_OPTION(&request.duration_ns),
        {"max-size", 0, OPTION_SIZE, &request.max_size, "SIZE",
         "stop before FILE outgrows this: 500K, 64M, 2G"},
        {"period", 0, OPTION_DURATION, &request.period_ns, "SECONDS",
         "store totals this often: 10ms to 1s (default 0.5)"},
        {0},
    };
    struct command_line line = {
        .synopsis = "[OPTION...] -o FILE [-d SECONDS | -- COMMAND...]",
        .description =
            "Save every vCPU switch with its counts, so that 'xcmiss report' can explain the\n"
            "misses later. It records for a time, while a command runs, or until Ctrl-C.\n\n"
            "Examples:\n"
            "  xcmiss record -o run.xcm -- ssh web1 ./bench      # record a benchmark\n"
            "  xcmiss record -o run.xcm -d 10m --max-size 500M   # whichever comes first",
        .options = options,
        .own_extension = ".xcm",
        .takes_command = true,
    };

    if (options_parse(&line, argc, argv) < 0)
        return -1;
    if (measurement_check(request.duration_ns, line.command) < 0)
        return -1;
    if (!request.path)
        return fail_usage("name the recording with -o FILE, such as -o run.xcm");
    if (request.period_ns < 10 * NS_PER_MS || request.period_ns > NS_PER_SECOND)
        return fail_usage("--period must be from 10ms to 1s");
    request.command = line.command;
    request.output_flags = force ? OUTPUT_REPLACE : 0;
    return record(&request);
}
