/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/table.h"

#include <math.h>

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "render/escape.h"

struct column {
    const char *key, *heading;
    enum align align;
    unsigned width; /* On a terminal. */
};

struct cell {
    enum {
        CELL_NULL,
        CELL_TEXT,
        CELL_INTEGER,
        CELL_REAL
    } kind;
    unsigned width;
    const char *shown; /* Printable. */
    union {
        const char *text;
        uint64_t integer;
        double real;
    };
};

struct table {
    GArray *columns, *cells;
    GStringChunk *strings;
    unsigned gap;
};

/* How a format for people marks up a row. */
struct markup {
    const char *row_start, *cell_start[2], *cell_end, *separator, *row_end;
    void (*write_text)(FILE *out, const char *text);
};

struct table *table_new(void)
{
    struct table *table = g_new(struct table, 1);

    table->columns = g_array_new(FALSE, FALSE, sizeof(struct column));
    table->cells = g_array_new(FALSE, FALSE, sizeof(struct cell));
    table->strings = g_string_chunk_new(4096);
    table->gap = 2;
    return table;
}

void table_free(struct table *table)
{
    if (!table)
        return;
    g_array_unref(table->columns);
    g_array_unref(table->cells);
    g_string_chunk_free(table->strings);
    g_free(table);
}

void table_narrow(struct table *table)
{
    table->gap = 1;
}

static struct column *column_at(const struct table *table, unsigned index)
{
    return &g_array_index(table->columns, struct column, index);
}

static const struct cell *cell_at(const struct table *table, unsigned row, unsigned column)
{
    return &g_array_index(table->cells, struct cell, row * table->columns->len + column);
}

static const char *keep_printable(struct table *table, const char *text)
{
    g_autofree char *safe = text_is_plain(text) ? NULL : text_printable(text);

    return g_string_chunk_insert(table->strings, safe ? safe : text);
}

void table_column(struct table *table, const char *key, const char *heading, enum align align)
{
    struct column column = {.align = align};

    if (key)
        column.key = keep_printable(table, key);
    if (heading) {
        column.heading = keep_printable(table, heading);
        column.width = text_width(column.heading);
    }
    g_array_append_val(table->columns, column);
}

static void add_cell(struct table *table, struct cell cell, const char *shown)
{
    struct column *column = column_at(table, table->cells->len % table->columns->len);

    cell.shown = keep_printable(table, shown);
    cell.width = text_width(cell.shown);
    column->width = MAX(column->width, cell.width);
    g_array_append_val(table->cells, cell);
}

void table_text(struct table *table, const char *text)
{
    if (!text) {
        table_null(table);
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    add_cell(table,
             (struct cell){.kind = CELL_TEXT, .text = g_string_chunk_insert(table->strings, valid)},
             text);
}

void table_textf(struct table *table, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table_text(table, text);
}

void table_null(struct table *table)
{
    add_cell(table, (struct cell){.kind = CELL_NULL}, "-");
}

void table_id(struct table *table, uint64_t value)
{
    add_cell(table, (struct cell){.kind = CELL_INTEGER, .integer = value},
             show_integer(value).text);
}

void table_count(struct table *table, uint64_t value)
{
    add_cell(table, (struct cell){.kind = CELL_INTEGER, .integer = value}, show_count(value).text);
}

void table_shown(struct table *table, double value, const char *shown)
{
    add_cell(table, (struct cell){.kind = isfinite(value) ? CELL_REAL : CELL_NULL, .real = value},
             shown);
}

void table_real(struct table *table, double value, unsigned decimals)
{
    table_shown(table, value, show_fixed(value, decimals).text);
}

unsigned table_row_count(const struct table *table)
{
    return table->columns->len ? table->cells->len / table->columns->len : 0;
}

unsigned table_truncate(struct table *table, unsigned rows)
{
    unsigned kept = MIN(rows, table_row_count(table)), dropped = table_row_count(table) - kept;

    g_array_set_size(table->cells, kept * table->columns->len);
    return dropped;
}

void table_add_constant(struct table *table, const char *key, const char *text)
{
    g_autoptr(GArray) cells = table->cells;
    unsigned width = table->columns->len;

    table->cells = g_array_new(FALSE, FALSE, sizeof(struct cell));
    table_column(table, key, NULL, ALIGN_LEFT);
    for (guint first = 0; first < cells->len; first += width) {
        g_array_append_vals(table->cells, &g_array_index(cells, struct cell, first), width);
        table_text(table, text);
    }
}

static json_t *cell_json(const struct cell *cell)
{
    switch (cell->kind) {
    case CELL_TEXT:
        return json_string(cell->text);
    case CELL_INTEGER:
        return json_integer(cell->integer);
    case CELL_REAL:
        return json_real(cell->real);
    default:
        return json_null();
    }
}

json_t *table_json(const struct table *table)
{
    json_t *rows = json_array();

    for (unsigned row = 0; row < table_row_count(table); row++) {
        json_t *object = json_object();

        for (unsigned i = 0; i < table->columns->len; i++)
            if (column_at(table, i)->key)
                json_object_set_new(object, column_at(table, i)->key,
                                    cell_json(cell_at(table, row, i)));
        json_array_append_new(rows, object);
    }
    return rows;
}

/* Here and below, row -1 is the header. */
static void write_csv_row(const struct table *table, int row, FILE *out)
{
    const char *separator = "";

    for (unsigned i = 0; i < table->columns->len; i++) {
        const struct cell *cell = row < 0 ? NULL : cell_at(table, row, i);

        if (!column_at(table, i)->key)
            continue;
        fputs(separator, out);
        separator = ",";
        if (!cell)
            write_csv_text(out, column_at(table, i)->key);
        else if (cell->kind == CELL_TEXT)
            write_csv_text(out, cell->text);
        else if (cell->kind == CELL_INTEGER)
            fputs(show_integer(cell->integer).text, out);
        else if (cell->kind == CELL_REAL)
            fprintf(out, "%.15g", cell->real);
    }
    putc('\n', out);
}

void table_write_csv_rows(const struct table *table, FILE *out)
{
    for (unsigned row = 0; row < table_row_count(table); row++)
        write_csv_row(table, row, out);
}

static void write_text_row(const struct table *table, int row, FILE *out)
{
    /* Spaces are held back until text follows them, so that no line ends in one. */
    unsigned spaces = 0;

    for (unsigned i = 0; i < table->columns->len; i++) {
        const struct column *column = column_at(table, i);

        if (!column->heading)
            continue;

        const char *text = row < 0 ? column->heading : cell_at(table, row, i)->shown;
        unsigned gap = column->width - (row < 0 ? text_width(text) : cell_at(table, row, i)->width);

        if (column->align == ALIGN_RIGHT)
            spaces += gap;
        for (; *text && spaces; spaces--)
            putc_unlocked(' ', out);
        fputs_unlocked(text, out);
        spaces += table->gap + (column->align == ALIGN_LEFT ? gap : 0);
    }
    putc_unlocked('\n', out);
}

static void write_marked_row(const struct table *table, int row, const struct markup *markup,
                             FILE *out)
{
    const char *before = markup->row_start;

    for (unsigned i = 0; i < table->columns->len; i++) {
        const struct column *column = column_at(table, i);

        if (!column->heading)
            continue;
        fprintf(out, "%s%s", before, markup->cell_start[column->align]);
        markup->write_text(out, row < 0 ? column->heading : cell_at(table, row, i)->shown);
        fputs(markup->cell_end, out);
        before = markup->separator;
    }
    fputs(markup->row_end, out);
}

static void write_marked_rows(const struct table *table, const struct markup *markup, FILE *out)
{
    for (unsigned row = 0; row < table_row_count(table); row++)
        write_marked_row(table, row, markup, out);
}

static void write_alignments(const struct table *table, const char *left, const char *right,
                             FILE *out)
{
    for (unsigned i = 0; i < table->columns->len; i++)
        if (column_at(table, i)->heading)
            fputs(column_at(table, i)->align == ALIGN_LEFT ? left : right, out);
}

static void write_markdown(const struct table *table, FILE *out)
{
    static const struct markup markup = {"| ", {"", ""}, "", " | ", " |\n", write_markdown_text};

    write_marked_row(table, -1, &markup, out);
    write_alignments(table, "|:--", "|--:", out);
    fputs("|\n", out);
    write_marked_rows(table, &markup, out);
}

static void write_latex(const struct table *table, FILE *out)
{
    static const struct markup markup = {"", {"", ""}, "", " & ", " \\\\\n", write_latex_text};

    fputs("\\begin{tabular}{", out);
    write_alignments(table, "l", "r", out);
    fputs("}\n\\hline\n", out);
    write_marked_row(table, -1, &markup, out);
    fputs("\\hline\n", out);
    write_marked_rows(table, &markup, out);
    fputs("\\hline\n\\end{tabular}\n", out);
}

static void write_html(const struct table *table, FILE *out)
{
    static const struct markup head = {
        "<tr>", {"<th>", "<th class=\"number\">"}, "</th>", "", "</tr>\n", write_html_text};
    static const struct markup body = {
        "<tr>", {"<td>", "<td class=\"number\">"}, "</td>", "", "</tr>\n", write_html_text};

    fputs("<div class=\"table\"><table>\n<thead>\n", out);
    write_marked_row(table, -1, &head, out);
    fputs("</thead>\n<tbody>\n", out);
    write_marked_rows(table, &body, out);
    fputs("</tbody>\n</table></div>\n", out);
}

void table_write(const struct table *table, enum format format, FILE *out)
{
    switch (format) {
    case FORMAT_JSON:
        write_json(out, table_json(table));
        break;
    case FORMAT_CSV:
        write_csv_row(table, -1, out);
        table_write_csv_rows(table, out);
        break;
    case FORMAT_MARKDOWN:
        write_markdown(table, out);
        break;
    case FORMAT_LATEX:
        write_latex(table, out);
        break;
    case FORMAT_HTML:
        write_html(table, out);
        break;
    default:
        for (int row = -1; row < (int)table_row_count(table); row++)
            write_text_row(table, row, out);
    }
}
