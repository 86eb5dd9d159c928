/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every view of a recording on one HTML page, from one pass over the file. */
#include "render/page.h"

#include "base/fail.h"
#include "commands/report/history.h"
#include "commands/report/reasons.h"
#include "commands/report/report.h"
#include "render/plot.h"
#include "render/totals.h"
#include <math.h>

/* So that the page stays small on a large host. */
enum {
    MOST_DOMAINS = 40,
    MOST_ROWS = 300,
};

struct page {
    struct view *history, *views[SUBJECT_VICTIM + 1];
    struct table *tables[SUBJECT_VICTIM + 1];
};

static bool has_view(const struct report *report, enum subject subject)
{
    switch (subject) {
    case SUBJECT_SLICE:
    case SUBJECT_TAG:
        return subject == report->request->subject;
    case SUBJECT_LATENCY:
        return report->recording->has_waits;
    case SUBJECT_REWARM:
        return report->analysis.instructions >= 0;
    case SUBJECT_VICTIM:
        return report->request->victim;
    default:
        return true;
    }
}

static int add_views(struct report *report, struct page *page)
{
    page->history = history_view(&report->analysis, report->request->window);
    g_ptr_array_add(report->views, page->history);
    for (enum subject subject = SUBJECT_CPU; subject <= SUBJECT_VICTIM; subject++) {
        if (!has_view(report, subject))
            continue;
        page->views[subject] = report_add_view(report, subject);
        if (!page->views[subject])
            return -1;
    }
    return 0;
}

static void write_warning(FILE *out, const char *note)
{
    if (!note)
        return;
    fputs("<div class=\"warning\">", out);
    page_paragraph(out, note);
    fputs("</div>\n", out);
    notice("%s", note);
}

static const struct row *highest(const struct summary *summary, int figure)
{
    const struct row *best = NULL;

    array_foreach (const struct row, row, summary->domains)
        if (summary_figure(summary, row, figure) >
            (best ? summary_figure(summary, best, figure) : 0))
            best = row;
    return best;
}

G_GNUC_PRINTF(2, 3)
static void write_sentence(FILE *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    page_paragraph(out, sentence);
}

static void write_findings(const struct report *report, const struct page *page,
                           const struct summary *summary)
{
    int event = report->analysis.misses, p99 = FIGURE_LATENCY + LATENCY_P99;
    const struct row *missing = event < 0 ? NULL : highest(summary, QUANTITY_FIRST_EVENT + event);
    const struct row *waiting = highest(summary, p99);
    FILE *out = report->out;

    fputs("<div class=\"findings\">\n", out);
    for (int subject = SUBJECT_VICTIM; subject >= 0; subject--)
        if (page->views[subject] && page->views[subject]->finding)
            page_paragraph(out, page->views[subject]->finding);
    if (missing)
        write_sentence(out, "%s has the most %s: %.0f%% of the host's.", missing->domain->name,
                       summary->events->events[event].name,
                       percent(missing->tally.counts[event], summary->host.tally.counts[event]));
    if (waiting)
        write_sentence(out, "%s waits longest for a CPU: its p99 is %s.", waiting->domain->name,
                       show_ns(summary_figure(summary, waiting, p99)).text);
    fputs("</div>\n", out);
}

static void write_top(const struct report *report, const struct page *page,
                      const struct summary *summary)
{
    const struct recording *recording = report->recording;
    g_autofree char *name = g_path_get_basename(recording->path);
    g_autofree char *title = g_strconcat("xcmiss report: ", name, NULL);
    g_autofree char *style = g_strconcat(
        plot_style, "body{max-width:84rem}header p{margin:.1rem 0}\n",
        ".findings p{color:var(--text);font-size:1.1rem}\n",
        ".warning p{color:var(--text);background:#fff3d6;padding:.5rem .8rem;margin:.8rem 0}\n",
        NULL);
    g_autofree char *heading = host_heading(report->interval.host_at_start);
    g_auto(GStrv) lines = g_strsplit(heading, "\n", -1);
    g_autofree char *when = report_describe_interval(report);
    g_autofree char *extent = g_strdup_printf(
        "Recorded %s; shown %s%s%s", recording->started ?: "at an unknown time", when,
        report->request->glob ? ", for domains that match " : "", report->request->glob ?: "");
    g_autofree char *file_note = recording_note(recording);
    g_autofree char *loss_note = interval_loss_note(&report->interval, true);
    g_autofree char *change_note = interval_change_note(&report->interval);

    page_begin(report->out, title, style);
    write_findings(report, page, summary);
    fputs("<header>\n", report->out);
    for (char **line = lines; *line; line++)
        page_paragraph(report->out, *line);
    page_paragraph(report->out, extent);
    fputs("</header>\n", report->out);
    write_warning(report->out, file_note);
    write_warning(report->out, loss_note);
    write_warning(report->out, change_note);
}

static int by_interest(const void *left, const void *right, void *context)
{
    const struct report *report = context;
    const struct row *a = left, *b = right;
    int figure = report->analysis.misses < 0 ? QUANTITY_CPU_NS
                                             : QUANTITY_FIRST_EVENT + report->analysis.misses;
    const char *victim = report->request->victim;
    int order = victim ? domain_matches(b->domain, victim) - domain_matches(a->domain, victim) : 0;
    uint64_t first = TALLY_AT(&a->tally, figure), second = TALLY_AT(&b->tally, figure);

    return order ? order : (first < second) - (first > second);
}

/* Leaves the victim first, then those with the most misses, and none that never wanted a CPU. */
static void choose_domains(const struct report *report, struct summary *summary)
{
    guint all = summary->domains->len, kept = 0;

    g_array_sort_with_data(summary->domains, by_interest, (void *)report);
    array_foreach (const struct row, row, summary->domains)
        if (kept < MOST_DOMAINS && (row->tally.cpu_ns || row->tally.wait_ns))
            g_array_index(summary->domains, struct row, kept++) = *row;
    g_array_set_size(summary->domains, kept);
    if (kept == MOST_DOMAINS && all > kept)
        write_sentence(
            report->out,
            "Of %u domains, the page shows the %u with the most misses. --domain chooses others.",
            all, kept);
}

static void write_table(const char *title, const char *caption, struct table *table, FILE *out)
{
    unsigned dropped = table_truncate(table, MOST_ROWS);

    if (!table_row_count(table))
        return;
    page_heading(out, title);
    if (caption)
        page_paragraph(out, caption);
    table_write(table, FORMAT_HTML, out);
    if (dropped)
        write_sentence(out, "%u more rows are left out. The formats text, csv and json have all.",
                       dropped);
}

static void write_view(const struct page *page, enum subject subject, FILE *out)
{
    const struct view *view = page->views[subject];

    if (!view)
        return;
    write_table(view->title, view->caption, page->tables[subject], out);
    array_foreach (const struct further_table, further, view->further)
        write_table(further->title, NULL, further->table, out);
}

static void write_totals(struct summary *summary, enum grouping by, const char *title, FILE *out)
{
    summary->by = by;

    g_autoptr(Table) table = totals_table(summary, NULL);

    write_table(title, NULL, table, out);
}

static void write_sections(const struct report *report, const struct page *page,
                           struct summary *summary)
{
    FILE *out = report->out;

    if (report->analysis.misses >= 0 || report->recording->has_waits) {
        page_heading(out, "Over time");
        history_plot(page->history, summary->domains, out);
    }
    write_totals(summary, BY_DOMAIN, "By domain", out);
    write_view(page, SUBJECT_VICTIM, out);
    write_view(page, SUBJECT_LATENCY, out);
    write_shares(summary, report->interval.host_at_start, FORMAT_HTML, out);
    write_view(page, SUBJECT_REWARM, out);
    write_view(page, SUBJECT_TAG, out);
    write_view(page, SUBJECT_REASON, out);
    if (report->analysis.instructions >= 0) {
        page_heading(out, "MPKI by slice length");
        plot_bars(out, "misses per thousand instructions", length_labels,
                  reasons_mpki_by_length(page->views[SUBJECT_REASON]), LENGTH_CLASSES);
    }
    /* With one node, or none known, its table has a row for that, for idle and for the host. */
    if (table_row_count(page->tables[SUBJECT_NODE]) > 3)
        write_view(page, SUBJECT_NODE, out);
    for (enum subject subject = SUBJECT_LLC; subject >= SUBJECT_CPU; subject--)
        write_view(page, subject, out);
    write_totals(summary, BY_VCPU, "By vCPU", out);
}

int write_page(struct report *report)
{
    struct page page = {0};
    struct summary summary;

    /* Here --interval is the plots' step, and the tables cover the whole window. */
    report->interval.window.interval_ns = 0;
    if (add_views(report, &page) < 0)
        return -1;
    if (report_next_interval(report) < 0)
        return -1;
    report_summary(report, BY_DOMAIN, &summary);
    if (page.views[SUBJECT_VICTIM])
        page.tables[SUBJECT_VICTIM] =
            view_table(page.views[SUBJECT_VICTIM], &report->interval, &summary);

    write_top(report, &page, &summary);
    choose_domains(report, &summary);
    for (enum subject subject = 0; subject < SUBJECT_VICTIM; subject++)
        if (page.views[subject])
            page.tables[subject] = view_table(page.views[subject], &report->interval, &summary);
    write_sections(report, &page, &summary);
    page_end(report->out);
    for (enum subject subject = 0; subject <= SUBJECT_VICTIM; subject++)
        table_free(page.tables[subject]);
    summary_free(&summary);
    return 0;
}
