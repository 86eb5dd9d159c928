/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One table an interval, as text, CSV or JSON. */
#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "commands/report/report.h"
#include "render/totals.h"
#include "render/wrap.h"

/* Text has its notes in place. Programs' formats have them on standard error. */
static void write_note(const struct report *report, const char *note)
{
    if (note && report->request->format == FORMAT_TEXT) {
        fputc('\n', report->out);
        write_wrapped(report->out, "", 0, note);
    } else if (note) {
        notice("%s", note);
    }
}

static void write_text(const struct report *report, const struct view *view,
                       const struct table *table, const struct summary *summary)
{
    g_autofree char *when = report_describe_interval(report);
    g_autofree char *title = text_printable(view ? view->title : "Totals");

    if (report->interval.count > 1)
        fputc('\n', report->out);
    if (view && view->finding) {
        write_wrapped(report->out, "", 0, view->finding);
        fputc('\n', report->out);
    }
    if (report->interval.count == 1) {
        g_autofree char *heading = host_heading(report->interval.host_at_start);

        fprintf(report->out, "%s\n", heading);
    }
    fprintf(report->out, "%s, %s\n\n", title, when);
    table_write(table, FORMAT_TEXT, report->out);
    if (!view)
        write_scheduling(summary, report->interval.host_at_start, FORMAT_TEXT, report->out);
    array_foreach (const struct further_table, further, view ? view->further : NULL) {
        fprintf(report->out, "\n%s\n\n", further->title);
        table_write(further->table, FORMAT_TEXT, report->out);
    }
}

static void write_run(const struct report *report, const struct view *view,
                      const struct table *table, const struct summary *summary)
{
    int misses = report->analysis.misses;
    const char *event = misses < 0 ? NULL : summary->events->events[misses].name;
    struct run_view rows = {0};

    if (view)
        rows = (struct run_view){view->key,         view->caption, event,
                                 table_json(table), view->finding, json_object()};
    array_foreach (const struct further_table, further, view ? view->further : NULL)
        json_object_set_new(rows.further, further->key, table_json(further->table));

    json_t *run = interval_json(&report->interval, summary, view ? &rows : NULL);

    if (report->interval.window.interval_ns)
        write_json_line(report->out, run);
    else
        write_json(report->out, run);
}

static void write_interval(const struct report *report, struct view *view)
{
    const struct interval *interval = &report->interval;
    enum format format = report->request->format;
    g_autoptr(Table) table = NULL;
    struct summary summary;

    report_summary(report, report->request->subject == SUBJECT_VCPU ? BY_VCPU : BY_DOMAIN,
                   &summary);
    if (view)
        table = view_table(view, interval, &summary);
    else if (format == FORMAT_CSV && interval->window.interval_ns)
        table = totals_table(&summary, &(double){interval->to_ns / 1e9});
    else if (format != FORMAT_JSON)
        table = totals_table(&summary, NULL);

    if (format == FORMAT_JSON)
        write_run(report, view, table, &summary);
    else if (format == FORMAT_TEXT)
        write_text(report, view, table, &summary);
    else if (interval->count == 1)
        table_write(table, FORMAT_CSV, report->out);
    else
        table_write_csv_rows(table, report->out);
    summary_free(&summary);
}

int write_tables(struct report *report)
{
    const struct interval *interval = &report->interval;
    struct view *view = NULL;
    uint64_t longest_ns = 0;
    int status;

    if (report->request->subject > SUBJECT_VCPU &&
        !(view = report_add_view(report, report->request->subject)))
        return -1;
    while ((status = report_next_interval(report)) > 0 && !ferror(report->out)) {
        g_autofree char *loss_note = interval_loss_note(interval, view);
        g_autofree char *change_note = interval_change_note(interval);

        write_interval(report, view);
        write_note(report, loss_note);
        write_note(report, change_note);
        longest_ns = MAX(longest_ns, interval->to_ns - interval->from_ns);
    }
    if (status < 0)
        return -1;

    g_autofree char *file_note = recording_note(report->recording);

    if (view && report->request->format != FORMAT_JSON)
        write_note(report, view->caption);
    if (interval->window.interval_ns && longest_ns / 3 > interval->window.interval_ns / 2)
        write_note(
            report,
            "Some intervals are longer than --interval asks, because the recording did not store "
            "its totals that often. For shorter ones, record with a shorter --period.");
    write_note(report, file_note);
    return 0;
}
