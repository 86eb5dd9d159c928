/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Users' text, kept as text in each format. Control characters are spelled out. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* One field. A leading = + - or @ gets an apostrophe, so that no spreadsheet runs it. */
void write_csv_text(FILE *out, const char *text);

void write_markdown_text(FILE *out, const char *text);

/* For pdflatex with no package: a letter that it lacks appears as its code point. */
void write_latex_text(FILE *out, const char *text);

/* Also for SVG, and for the value of an attribute in quotes. */
void write_html_text(FILE *out, const char *text);

/* Writes the value and a newline, and releases it. ASCII only, so it is safe on a terminal too. */
void write_json(FILE *out, json_t *value);
void write_json_line(FILE *out, json_t *value);

/* A number, or null for one that is not finite. */
json_t *json_measure(double value);
