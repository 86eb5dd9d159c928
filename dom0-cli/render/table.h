/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A table, written in any format. Add the columns, then the cells row by row.
 *
 * People (text, Markdown, LaTeX, HTML) get headings and rounded figures; programs (CSV, JSON) get
 * keys and full values. All strings are copied, and may be users' text.
 */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#include "base/format.h"

enum align {
    ALIGN_LEFT,
    ALIGN_RIGHT,
};

struct table;

struct table *table_new(void);
void table_free(struct table *table);

typedef struct table Table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* As text, its columns are then one space apart in place of two. */
void table_narrow(struct table *table);

/* A column with no key is for people alone; one with no heading, for programs alone. */
void table_column(struct table *table, const char *key, const char *heading, enum align align);

void table_text(struct table *table, const char *text); /* NULL is null. */
void table_textf(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void table_null(struct table *table);                  /* "-", an empty field, or null. */
void table_id(struct table *table, uint64_t value);    /* 1234 */
void table_count(struct table *table, uint64_t value); /* 1,234 */
void table_real(struct table *table, double value, unsigned decimals); /* NaN is null. */

/* A number that people see as `shown`. NaN is null. */
void table_shown(struct table *table, double value, const char *shown);

/* Adds a last column for programs to a finished table, with the same text in every row. */
void table_add_constant(struct table *table, const char *key, const char *text);

/* Keeps the first rows. Returns how many it dropped. */
unsigned table_truncate(struct table *table, unsigned rows);

unsigned table_row_count(const struct table *table);

/* JSON is an array with an object per row. HTML and LaTeX (no package needed) are fragments. */
void table_write(const struct table *table, enum format format, FILE *out);
json_t *table_json(const struct table *table);

/* CSV without the header, to continue an earlier table. */
void table_write_csv_rows(const struct table *table, FILE *out);
