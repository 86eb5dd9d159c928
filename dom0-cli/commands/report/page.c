/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every view of a recording on one HTML page, from one pass over the file. */
#include "render/page.h"
#include "base/fail.h"
#include "commands/report/history.h"
#include "commands/report/reasons.h"
#include "commands/report/report.h"
#include "render/plot.h"
#include "render/totals.h"

struct page {
    struct view *history, *views[SUBJECT_VICTIM + 1];
};

static int add_views(struct report *report, struct page *page)
{
    if (report->analysis.misses >= 0) {
        page->history = history_view(&report->analysis, report->request->window);
        g_ptr_array_add(report->views, page->history);
    }
    for (enum subject subject = SUBJECT_CPU; subject <= SUBJECT_VICTIM; subject++) {
        if ((subject == SUBJECT_REWARM && report->analysis.instructions < 0) ||
            (subject == SUBJECT_VICTIM && !report->request->victim))
            continue;
        if (!(page->views[subject] = report_add_view(report, subject)))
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

static void write_top(const struct report *report)
{
    const struct recording *recording = report->recording;
    g_autofree char *name = g_path_get_basename(recording->path);
    g_autofree char *title = g_strconcat("xcmiss report: ", name, NULL);
    g_autofree char *style = g_strconcat(
        plot_style, "body{max-width:84rem}header p{margin:.1rem 0}\n",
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
    fputs("<header>\n", report->out);
    for (char **line = lines; *line; line++)
        page_paragraph(report->out, *line);
    page_paragraph(report->out, extent);
    fputs("</header>\n", report->out);
    write_warning(report->out, file_note);
    write_warning(report->out, loss_note);
    write_warning(report->out, change_note);
}

static void write_totals(const struct report *report, enum grouping by, const char *title)
{
    struct summary summary;

    report_summary(report, by, &summary);

    g_autoptr(Table) table = totals_table(&summary, NULL);

    page_heading(report->out, title);
    table_write(table, FORMAT_HTML, report->out);
    if (by == BY_DOMAIN)
        write_scheduling(&summary, report->interval.host_at_start, FORMAT_HTML, report->out);
    summary_free(&summary);
}

static void write_view(const struct report *report, struct view *view,
                       const struct summary *summary)
{
    if (!view)
        return;

    g_autoptr(Table) table = view_table(view, &report->interval, summary);

    page_heading(report->out, view->title);
    if (view->finding)
        page_paragraph(report->out, view->finding);
    if (view->caption)
        page_paragraph(report->out, view->caption);
    table_write(table, FORMAT_HTML, report->out);
}

int write_page(struct report *report)
{
    struct page page = {0};
    struct summary summary;
    FILE *out = report->out;

    /* Here --interval is the plot's step, and the tables cover the whole window. */
    report->interval.window.interval_ns = 0;
    if (add_views(report, &page) < 0)
        return -1;
    if (report_next_interval(report) < 0)
        return -1;
    report_summary(report, BY_DOMAIN, &summary);

    write_top(report);
    if (page.history) {
        page_heading(out, "Misses over time");
        history_plot(page.history, out);
    }
    write_totals(report, BY_DOMAIN, "By domain");
    write_view(report, page.views[SUBJECT_VICTIM], &summary);
    write_view(report, page.views[SUBJECT_REWARM], &summary);
    write_view(report, page.views[SUBJECT_REASON], &summary);
    if (report->analysis.instructions >= 0) {
        page_heading(out, "MPKI by slice length");
        plot_bars(out, "misses per thousand instructions", length_labels,
                  reasons_mpki_by_length(page.views[SUBJECT_REASON]), LENGTH_CLASSES);
    }
    for (enum subject subject = SUBJECT_LLC; subject >= SUBJECT_CPU; subject--)
        write_view(report, page.views[subject], &summary);
    write_totals(report, BY_VCPU, "By vCPU");
    page_end(out);
    summary_free(&summary);
    return 0;
}
