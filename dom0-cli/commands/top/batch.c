/* SPDX-License-Identifier: GPL-2.0-or-later */
/* top without a screen: one table after another. */
#include "base/json.h"
#include "commands/top/top.h"
#include "model/run.h"
#include "render/totals.h"

static void print_text(struct top *top, const struct summary *summary, FILE *out)
{
    time_t now = time(NULL);
    struct tm local;
    char clock[16];

    rows_update(&top->rows, summary, top->places);

    g_autoptr(Table) table = rows_table(&top->rows, top->by);

    if (!top->heading_printed)
        fprintf(out, "%s%s\n", top->intervals > 1 ? "\n" : "", top->heading);
    top->heading_printed = true;
    strftime(clock, sizeof(clock), "%T", localtime_r(&now, &local));
    fprintf(out, "\n%s, over %s s\n", clock, show_fixed(summary->elapsed_ns / 1e9, 3).text);
    table_write(table, FORMAT_TEXT, out);
}

static void print_json(const struct top *top, const struct summary *summary, FILE *out)
{
    struct shown started = show_utc(g_get_real_time() - summary->elapsed_ns / NS_PER_US);

    write_json_line(out, run_json(&(struct run){summary, top->host, .started = started.text,
                                                .interval = top->intervals}));
}

static void print_csv(const struct top *top, const struct summary *summary, FILE *out)
{
    g_autoptr(Table) table =
        totals_table(summary, &(double){(g_get_monotonic_time() - top->began) / 1e6});

    if (top->intervals == 1)
        table_write(table, FORMAT_CSV, out);
    else
        table_write_csv_rows(table, out);
}

int batch_print(struct top *top, const struct summary *summary)
{
    if (top->format == FORMAT_JSON)
        print_json(top, summary, top->output.stream);
    else if (top->format == FORMAT_CSV)
        print_csv(top, summary, top->output.stream);
    else
        print_text(top, summary, top->output.stream);
    return output_flush(&top->output);
}
