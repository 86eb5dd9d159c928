/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xcmiss compare: did the misses change between two sets of runs? */
#include "comparison/compare.h"

#include <limits.h>
#include <string.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/options.h"
#include "base/units.h"
#include "commands/commands.h"
#include "comparison/measure.h"

enum {
    ROW_PER_DOMAIN,
    ROW_PER_RUN,
};

/* A bare 0.05 could mean 5% or 0.05%, and a verdict hangs on which. */
static int parse_margin(const char *text, double *margin)
{
    g_autofree char *number = g_strstrip(g_strdup(text));
    bool has_sign = g_str_has_suffix(number, "%");
    double percent;

    if (has_sign)
        *strrchr(number, '%') = '\0';
    if (parse_number(number, &percent) < 0 || percent < 0.001 || percent > 100)
        return fail_usage("--margin: '%s' is not a percentage from 0.001%% to 100%%", text);
    if (!has_sign && percent < 1)
        return fail_usage("--margin: '%s' is ambiguous: write %g%% or %g%%", text, 100 * percent,
                          percent);
    *margin = percent / 100;
    return 0;
}

/* A shell pattern such as a/[0-9].json b/[0-9].json makes every run a side. */
static void warn_of_loose_runs(char **paths, int count)
{
    for (int i = 0; i < count; i++)
        if (g_file_test(paths[i], G_FILE_TEST_IS_DIR))
            return;
    if (count > 2)
        notice("each of the %d files is a side; to compare sets of runs, give their folders",
               count);
}

int command_compare(int argc, char **argv)
{
    struct compare_options wanted = {0};
    const char *margin = NULL, *path = NULL;
    enum format format = FORMAT_TEXT;
    int by = ROW_PER_DOMAIN;
    bool force = false;
    const struct option_spec options[] = {
        {"metric", 0, OPTION_STRING, &wanted.metrics, "NAMES",
         "compare these, separated by commas"},
        {"margin", 0, OPTION_STRING, &margin, "PERCENT", "what counts as equivalent (default 5%)"},
        DOMAIN_OPTION(&wanted.domain),
        BY_OPTION(&by, "domain|run"),
        FORMAT_OPTION(&format, COMPARE_FORMATS),
        OUTPUT_OPTION(&path),
        FORCE_OPTION(&force),
        {0},
    };
    g_autofree char *names = measure_names();
    g_autoptr(GRegex) line_end = g_regex_new("(.{60,76},) ", 0, 0, NULL);
    g_autofree char *metrics = g_regex_replace(line_end, names, -1, 0, "\\1\n", 0, NULL);
    g_autofree char *description = g_strconcat(
        "Compares each SIDE with BASELINE, for each domain and for the host. A side is a\n"
        "run ('xcmiss stat --format json'), a recording, or a folder of them. A verdict\n"
        "needs two runs a side or more. It needs neither Xen nor root.\n\n"
        "Metrics: an event, switches or migrations (the total; with /s, per second; with\n"
        "/ki, per 1000 instructions), seconds, score, score:WORKLOAD, or one of\n",
        metrics, ".\nDefault: the misses, mpki, cpu, wait and score.", NULL);
    struct command_line line = {
        .synopsis = "[OPTION...] BASELINE SIDE...",
        .description = description,
        .options = options,
        .min_operands = 2,
        .max_operands = INT_MAX,
    };

    if (options_parse(&line, argc, argv) < 0)
        return -1;
    if (margin && parse_margin(margin, &wanted.margin) < 0)
        return -1;
    if (by == ROW_PER_RUN && format != FORMAT_TEXT && format != FORMAT_CSV)
        return fail_usage("--by run needs --format text or csv");

    struct comparison *comparison = compare_paths(line.operands, &wanted);
    struct output output = {0};
    int status = comparison ? output_open(&output, path, force ? OUTPUT_REPLACE : 0) : -1;

    if (status == 0) {
        (by == ROW_PER_RUN ? compare_write_runs : compare_write)(comparison, format, output.stream);
        warn_of_loose_runs(line.operands, line.operand_count);
        status = output_commit(&output);
    }
    output_discard(&output);
    comparison_free(comparison);
    return status;
}
