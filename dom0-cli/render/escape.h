/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Users' text, kept as text in each format. Control characters are spelled out. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* One field. A leading = + - or @ gets an apostrophe, so that no spreadsheet runs it. */
void write_csv_text(FILE *out, const char *text);
bool csv_needs_quotes(const char *printable);

void write_markdown_text(FILE *out, const char *text);

/* For pdflatex with no package: a letter that it lacks appears as its code point. */
void write_latex_text(FILE *out, const char *text);

/* Also for SVG, and for the value of an attribute in quotes. */
void write_html_text(FILE *out, const char *text);
