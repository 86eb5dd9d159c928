/* SPDX-License-Identifier: GPL-2.0-or-later */
/* stat's results: one run, or a series of runs or intervals. */
#include "base/json.h"
#include "base/process.h"
#include "commands/stat/stat.h"
#include "render/totals.h"

static void print_heading(const struct stat_command *stat, const struct host *host)
{
    g_autofree char *heading = host_heading(host);

    if (!stat->printed)
        fprintf(stat->output.stream, "%s\n", heading);
}

static void print_text(const struct stat_command *stat, const struct run *run, const double *time)
{
    g_autoptr(Table) table = totals_table(run->summary, time);
    FILE *out = stat->output.stream;

    print_heading(stat, run->host);
    if (!time)
        fprintf(out, "Totals over %.3f s%s", run->summary->elapsed_ns / 1e9,
                run->signal ? ", " : "\n");
    if (run->signal)
        fprintf(out, "%s by %s\n", time ? "\nCut short" : "cut short", signal_name(run->signal));
    fputc('\n', out);
    table_write(table, FORMAT_TEXT, out);
    if (!time)
        write_scheduling(run->summary, run->host, FORMAT_TEXT, out);
}

/* A series has its header before anything is known of its end, so it always has `interrupted`. */
static void print_csv(const struct stat_command *stat, const struct run *run, const double *time)
{
    g_autoptr(Table) table = totals_table(run->summary, time);

    if (stat->repeats)
        table_add_constant(table, "run", show_integer(stat->printed + 1).text);
    if (run->signal || stat->repeats || time)
        table_add_constant(table, "interrupted", run->signal ? signal_name(run->signal) : NULL);
    if (stat->printed)
        table_write_csv_rows(table, stat->output.stream);
    else
        table_write(table, FORMAT_CSV, stat->output.stream);
}

static void print_fields(const struct stat_command *stat, const struct run *run, const double *time)
{
    struct means *alone = means_new();

    means_add(alone, run->summary);
    if (run->signal)
        fprintf(stat->output.stream, "# cut short by %s\n", signal_name(run->signal));
    means_write_fields(alone, stat->separator, time, stat->output.stream);
    means_free(alone);
}

void stat_print(struct stat_command *stat, const struct run *run, double seconds)
{
    const double *time = stat->interval_ns ? &seconds : NULL;

    if (stat->separator)
        print_fields(stat, run, time);
    else if (stat->format == FORMAT_TEXT)
        print_text(stat, run, time);
    else if (stat->format == FORMAT_CSV)
        print_csv(stat, run, time);
    else if (stat->repeats || time)
        write_json_line(stat->output.stream, run_json(run));
    else
        write_json(stat->output.stream, run_json(run));
    stat->printed++;
}

void stat_print_means(struct stat_command *stat)
{
    if (stat->separator) {
        means_write_fields(stat->means, stat->separator, NULL, stat->output.stream);
    } else {
        print_heading(stat, stat->host);
        means_write_text(stat->means, stat->output.stream);
    }
    stat->printed++;
}
