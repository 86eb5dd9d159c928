/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/tables.h"

#include <math.h>
#include <string.h>

#include "comparison/wording.h"

enum {
    MOST_DIFFERENCES = 30,
    WIDEST_DIFFERENCES = 100, /* Letters, with the sides as columns. */
};

struct table *sides_table(const struct comparison *comparison)
{
    struct table *table = table_new();

    table_column(table, "name", "SIDE", ALIGN_LEFT);
    table_column(table, "path", NULL, ALIGN_LEFT);
    table_column(table, "runs", "RUNS", ALIGN_RIGHT);
    table_column(table, "mean_seconds", "SECONDS", ALIGN_RIGHT);
    table_column(table, "xen_version", "XEN", ALIGN_LEFT);
    table_column(table, "build_id", NULL, ALIGN_LEFT);
    table_column(table, NULL, "BUILD", ALIGN_LEFT);
    table_column(table, "scheduler", "SCHEDULER", ALIGN_LEFT);
    table_column(table, "cpu_brand", NULL, ALIGN_LEFT);
    for (guint i = 0; i < comparison->sides->len; i++) {
        const struct side *side = comparison_side(comparison, i);
        const char *build = side->build_id;
        g_autofree char *short_build = build ? g_utf8_make_valid(build, strnlen(build, 12)) : NULL;
        g_autofree char *schedulers = settings_schedulers(side->settings);

        table_text(table, side->name);
        table_text(table, side->path);
        table_id(table, side->runs->len);
        table_shown(table, side->seconds, show_value(side->seconds).text);
        table_text(table, side->xen_version);
        table_text(table, build);
        table_text(table, short_build);
        table_text(table, *schedulers ? schedulers : NULL);
        table_text(table, side->cpu_brand);
    }
    return table;
}

static size_t differences_width(const struct comparison *comparison, guint shown)
{
    size_t widest = 0;

    for (guint i = 0; i < shown; i++) {
        const struct difference *row =
            &g_array_index(comparison->differences, struct difference, i);
        size_t width = strlen(row->setting);

        for (char **value = row->values; *value; value++)
            width += strlen(*value) + 2;
        widest = MAX(widest, width);
    }
    return widest;
}

static void add_long_difference(struct table *table, const struct comparison *comparison,
                                const struct difference *row)
{
    for (guint side = 0; side < comparison->sides->len; side++) {
        table_text(table, side ? "" : row->setting);
        table_text(table, comparison_side(comparison, side)->name);
        table_text(table, row->values[side]);
    }
}

struct table *differences_table(const struct comparison *comparison)
{
    guint count = comparison->differences->len, shown = MIN(count, MOST_DIFFERENCES);
    bool is_long = differences_width(comparison, shown) > WIDEST_DIFFERENCES;
    guint columns = is_long ? 2 : comparison->sides->len;
    struct table *table = table_new();

    table_column(table, NULL, "DIFFERS", ALIGN_LEFT);
    if (is_long) {
        table_column(table, NULL, "IN", ALIGN_LEFT);
        table_column(table, NULL, "VALUE", ALIGN_LEFT);
    }
    for (guint i = 0; !is_long && i < columns; i++)
        table_column(table, NULL, comparison_side(comparison, i)->name, ALIGN_LEFT);
    for (guint i = 0; i < shown; i++) {
        const struct difference *row =
            &g_array_index(comparison->differences, struct difference, i);

        if (is_long) {
            add_long_difference(table, comparison, row);
            continue;
        }
        table_text(table, row->setting);
        for (char **value = row->values; *value; value++)
            table_text(table, *value);
    }
    if (count > shown) {
        table_textf(table, "and %u more: see --format json", count - shown);
        for (guint i = 0; i < columns; i++)
            table_text(table, "");
    }
    return table;
}

static void add_finding(struct table *table, const struct comparison *comparison,
                        const struct finding *finding)
{
    const struct ratio *estimate = &finding->estimate;
    g_autofree char *verdict = verdict_text(comparison, finding);

    for (int s = 0; s < 2; s++)
        table_text(table,
                   show_value(measure_shown(finding->question->measure, estimate->mean[s])).text);
    table_text(table, show_ratio(estimate->ratio).text);
    table_text(table, show_interval(estimate->low, estimate->high).text);
    if (estimate->paired)
        table_id(table, finding->used[0]);
    else
        table_textf(table, "%u+%u", finding->used[0], finding->used[1]);
    table_text(table, show_p(finding->p_adjusted).text);
    table_text(table, verdict);
}

static void add_level(struct table *table, const struct comparison *comparison,
                      const struct question *question, unsigned side)
{
    table_text(table, show_value(comparison_level(comparison, question, side).mean).text);
}

static void begin_line(struct table *table, const char *label)
{
    table_text(table, "");
    table_text(table, label);
    table_text(table, "");
}

/* Four lines: the values, and under them the ratios, the intervals and the verdicts. */
static void add_in_full(struct table *table, const struct comparison *comparison,
                        const struct question *question)
{
    const struct finding *first = question->findings, *end = first + comparison->sides->len - 1;

    for (guint side = 0; side < comparison->sides->len; side++)
        add_level(table, comparison, question, side);
    begin_line(table, "  ratio");
    for (const struct finding *finding = first; finding < end; finding++)
        table_text(table, show_ratio(finding->estimate.ratio).text);
    begin_line(table, "  95% CI");
    for (const struct finding *finding = first; finding < end; finding++)
        table_text(table, show_interval(finding->estimate.low, finding->estimate.high).text);
    begin_line(table, "  verdict");
    for (const struct finding *finding = first; finding < end; finding++)
        table_text(table, verdict_name(finding->verdict));
}

static struct shown show_mark(const struct finding *finding)
{
    if (finding->verdict == VERDICT_EQUIVALENT)
        return (struct shown){"="};
    if (!finding_differs(finding))
        return (struct shown){"?"};
    if (isnan(finding->estimate.ratio))
        return finding->verdict == VERDICT_LOWER ? (struct shown){"lower"}
                                                 : (struct shown){"higher"};
    return show_change(finding->estimate.ratio);
}

static void add_in_brief(struct table *table, const struct comparison *comparison,
                         const struct question *question)
{
    add_level(table, comparison, question, 0);
    for (guint side = 1; side < comparison->sides->len; side++) {
        const struct finding *finding = question_finding(question, side);

        add_level(table, comparison, question, side);
        table_textf(table, "%s%s", show_mark(finding).text,
                    finding_differs(finding) && finding->length_moved ? "*" : "");
    }
}

struct table *questions_table(const struct comparison *comparison, unsigned first, unsigned end)
{
    static const char *const headings[] = {"RATIO", "95% CI", "n", "HOLM p"};
    bool several = comparison->sides->len > 2,
         brief = several && first >= comparison_printed(comparison);
    struct table *table = table_new();

    table_column(table, NULL, "DOMAIN", ALIGN_LEFT);
    table_column(table, NULL, "METRIC", ALIGN_LEFT);
    for (guint side = 0; side < comparison->sides->len; side++) {
        table_column(table, NULL, comparison_side(comparison, side)->name, ALIGN_RIGHT);
        if (brief && side)
            table_column(table, NULL, "", ALIGN_LEFT);
    }
    for (unsigned i = 0; !several && i < G_N_ELEMENTS(headings); i++)
        table_column(table, NULL, headings[i], ALIGN_RIGHT);
    if (!several)
        table_column(table, NULL, "VERDICT", ALIGN_LEFT);
    for (unsigned i = first; i < end; i++) {
        const struct question *question = comparison_question(comparison, i);

        table_text(table, question->subject->name);
        table_text(table, measure_title(question->measure));
        if (brief)
            add_in_brief(table, comparison, question);
        else if (several)
            add_in_full(table, comparison, question);
        else
            add_finding(table, comparison, question->findings);
    }
    return table;
}

char *marks_text(const struct comparison *comparison)
{
    bool lengths_differ = false;

    if (comparison->sides->len == 2 || comparison_printed(comparison) == comparison->questions->len)
        return NULL;
    for (guint side = 1; side < comparison->sides->len; side++)
        lengths_differ |= comparison_length_change(comparison, side) != 0;
    return g_strdup_printf(
        "Changes are relative to %s. '=' means equivalent, and '?' inconclusive.%s",
        comparison_side(comparison, 0)->name,
        lengths_differ
            ? " '*' marks a count that would differ anyway, because the runs differ in length."
            : "");
}
