/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/top/detail.h"

#include <stdlib.h>

#include "analysis/finding.h"
#include "render/wrap.h"

static void write_vcpus(const struct rows *rows, uint32_t serial, FILE *out)
{
    g_autoptr(GPtrArray) lines = rows_vcpus(rows, serial);
    g_autoptr(Table) table = table_new();

    table_narrow(table);
    table_column(table, NULL, "VCPU", ALIGN_RIGHT);
    table_column(table, NULL, "CPU", ALIGN_RIGHT);
    table_column(table, NULL, "LLC", ALIGN_RIGHT);
    rows_figure_columns(rows, table);
    for (guint i = 0; i < lines->len; i++) {
        const struct top_line *line = lines->pdata[i];

        table_id(table, line->vcpu);
        if (line->cpu == UNKNOWN)
            table_null(table);
        else
            table_id(table, line->cpu);
        table_text(table, line->caches);
        rows_figure_cells(rows, line, table);
    }
    table_write(table, FORMAT_TEXT, out);
}

static void write_waits(const struct top_line *line, FILE *out)
{
    static const char *const kinds[WAIT_KINDS] = {"all", "after a wake-up"};
    static const char *const headings[LATENCY_FIGURES] = {"COUNT", "MEAN",  "P50",
                                                          "P99",   "P99.9", "MAX"};
    g_autoptr(Table) table = table_new();

    table_column(table, NULL, "WAITS", ALIGN_LEFT);
    for (enum latency_figure figure = 0; figure < LATENCY_FIGURES; figure++)
        table_column(table, NULL, headings[figure], ALIGN_RIGHT);
    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++) {
        table_text(table, kinds[kind]);
        table_count(table, line->latency[kind][LATENCY_COUNT]);
        for (enum latency_figure figure = LATENCY_MEAN; figure < LATENCY_FIGURES; figure++)
            table_text(table, show_ns(line->latency[kind][figure]).text);
    }
    fputc('\n', out);
    table_write(table, FORMAT_TEXT, out);
}

static void write_suspects(const struct samples *samples, const GArray *suspects,
                           uint64_t length_ns, FILE *out)
{
    g_autoptr(Table) table = table_new();

    if (!suspects->len)
        return;
    suspect_columns(table);
    array_foreach (const struct suspect, suspect, suspects)
        suspect_cells(table, samples, suspect);
    fprintf(out, "\nWho shared its cache in the last %.0f s\n", length_ns / 1e9);
    table_write(table, FORMAT_TEXT, out);
}

char **detail_lines(const struct rows *rows, const struct past *past, uint32_t serial)
{
    const struct top_line *line = rows_domain(rows, serial);

    if (!line)
        return NULL;

    g_autoptr(Samples) samples = past_samples(past, serial);
    g_autoptr(GArray) suspects = samples ? blame_rank(samples, (struct rewarm_mpki){0}) : NULL;
    g_autofree char *finding = samples ? blame_finding(samples, suspects, line->name) : NULL;
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    fprintf(out, "Domain %d, %s, over %.2f s\n", line->id, line->name, rows->elapsed_ns / 1e9);
    write_wrapped(out, "", 0,
                  finding ?: "To rank its neighbours, count llc-misses and instructions.");
    fputc('\n', out);
    write_vcpus(rows, serial, out);
    if (line->has_latency)
        write_waits(line, out);
    if (samples)
        write_suspects(samples, suspects, past_length_ns(past), out);
    fclose(out);
    return g_strsplit(g_strchomp(text), "\n", -1);
}
