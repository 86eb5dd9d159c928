/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xcmiss compare: did the misses change between two sets of runs? */
#include "comparison/compare.h"

#include <limits.h>
#include <malloc.h>
#include <string.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/options.h"
#include "base/units.h"
#include "commands/commands.h"
#include "comparison/choice.h"

enum {
    ROW_PER_DOMAIN,
    ROW_PER_RUN,
};

enum {
    PART_ALL = -1,
    PART_TABULAR,
    PART_METHOD,
};

/* What to write. */
struct request {
    enum format format;
    int by, part, figure;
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
        notice("each of the %d files is a side of its own; to compare sets of runs, give their "
               "folders",
               count);
}

static bool is_image(enum format format)
{
    return format == FORMAT_SVG || format == FORMAT_PDF || format == FORMAT_PNG;
}

static int check_request(const struct request *request)
{
    bool is_prose = request->format == FORMAT_TEXT || request->format == FORMAT_MARKDOWN ||
                    request->format == FORMAT_LATEX;

    if (request->by == ROW_PER_RUN && request->format != FORMAT_TEXT &&
        request->format != FORMAT_CSV)
        return fail_usage("--by run needs --format text or csv");
    if (request->by == ROW_PER_RUN && request->part != PART_ALL)
        return fail_usage("give --by run or --part, not both");
    if (request->figure != PLOT_USUAL && !is_image(request->format))
        return fail_usage("--figure needs -o with a name that ends in .svg, .pdf or .png");
    if (request->part == PART_TABULAR && request->format != FORMAT_LATEX &&
        request->format != FORMAT_TEXT)
        return fail_usage("--part tabular is LaTeX: end the file's name in .tex");
    if (request->part == PART_METHOD && !is_prose)
        return fail_usage("--part method needs --format text, markdown or latex");
    return 0;
}

static bool shows_explanations(const struct request *request)
{
    return request->by == ROW_PER_DOMAIN && request->part == PART_ALL &&
           (request->format == FORMAT_TEXT || request->format == FORMAT_MARKDOWN ||
            request->format == FORMAT_HTML || request->format == FORMAT_JSON);
}

static int write_result(const struct comparison *comparison, const struct request *request,
                        FILE *out)
{
    if (is_image(request->format))
        return compare_write_figure(comparison, request->figure, request->format, out);
    if (request->by == ROW_PER_RUN)
        compare_write_runs(comparison, request->format, out);
    else if (request->part == PART_TABULAR)
        compare_write_tabular(comparison, out);
    else if (request->part == PART_METHOD)
        compare_write_method(comparison, request->format, out);
    else
        compare_write(comparison, request->format, out);
    return 0;
}

static char *describe(void)
{
    g_autofree char *names = measure_names();
    g_autoptr(GRegex) line_end = g_regex_new("(.{60,76},) ", 0, 0, NULL);
    g_autofree char *metrics = g_regex_replace(line_end, names, -1, 0, "\\1\n", 0, NULL);

    return g_strconcat(
        "Tell whether a change moved each guest's misses, and what it did to latency.\n"
        "Give the folder that 'xcmiss ab' made, or else one folder of runs for each side\n"
        "of the comparison, the baseline first. A run is a recording, or the JSON output\n"
        "of 'xcmiss stat'. Each side needs at least two runs for a verdict. This command\n"
        "needs neither Xen nor root.\n\n"
        "Examples:\n"
        "  xcmiss compare results                # the variants of an experiment\n"
        "  xcmiss compare base mine              # two folders of runs\n"
        "  xcmiss compare results -o table.tex   # a table for a paper\n"
        "  xcmiss compare results --figure tradeoff -o cost.pdf\n\n"
        "Metrics:\n"
        "The default is mpki, the miss counts, latency-p99, score, cpu, wait, fairness.\n"
        "An event's name, switches or migrations gives the total. Add /s for the count\n"
        "per second, or /ki for the count per 1,000 instructions. A workload's result is\n"
        "score, score:WORKLOAD or the score's own name. The other metrics are seconds,\n",
        metrics, ".", NULL);
}

int command_compare(int argc, char **argv)
{
    struct compare_options wanted = {0};
    struct request request = {FORMAT_TEXT, ROW_PER_DOMAIN, PART_ALL, PLOT_USUAL};
    const char *margin = NULL, *path = NULL;
    bool force = false;
    const struct option_spec options[] = {
        {"primary", 0, OPTION_JOINED, &wanted.primaries, "QUESTIONS",
         "the rows that matter most, as in web1:mpki,web1:score"},
        {"metric", 0, OPTION_JOINED, &wanted.metrics, "NAMES",
         "the metrics to compare, separated by commas"},
        {"margin", 0, OPTION_STRING, &margin, "PERCENT",
         "a smaller change counts as equivalent (default 5%)"},
        DOMAIN_OPTION(&wanted.domain),
        BY_OPTION(&request.by, "domain|run"),
        {"figure", 0, OPTION_CHOICE, &request.figure, FIGURE_NAMES,
         "what an SVG, PDF or PNG shows"},
        {"part", 0, OPTION_CHOICE, &request.part, "tabular|method",
         "write only the LaTeX tabular, or only the method"},
        FORMAT_OPTION(&request.format, COMPARE_FORMATS "|pdf|png"),
        OUTPUT_OPTION(&path),
        FORCE_OPTION(&force),
        {0},
    };
    g_autofree char *description = describe();
    struct command_line line = {
        .synopsis = "[OPTION...] EXPERIMENT | BASELINE SIDE...",
        .description = description,
        .options = options,
        .min_operands = 1,
        .max_operands = INT_MAX,
    };

    if (options_parse(&line, argc, argv) < 0)
        return -1;
    if (margin && parse_margin(margin, &wanted.margin) < 0)
        return -1;
    if (check_request(&request) < 0)
        return -1;
    wanted.skip_recordings = !shows_explanations(&request);
    /* Each run's JSON is freed at once, and merging its fast bins took a quarter of the time. */
    mallopt(M_MXFAST, 0);

    struct comparison *comparison = compare_paths(line.operands, &wanted);
    struct output output = {0};
    int status = comparison ? output_open(&output, path, force ? OUTPUT_REPLACE : 0) : -1;

    if (status == 0)
        status = write_result(comparison, &request, output.stream);
    if (status == 0) {
        warn_of_loose_runs(line.operands, line.operand_count);
        status = output_commit(&output);
    }
    output_discard(&output);
    comparison_free(comparison);
    return status;
}
