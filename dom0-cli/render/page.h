/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The shell of a self-contained HTML page. It loads nothing and runs no script. */
#pragma once

#include <stdio.h>

/* `style` is more CSS, or NULL. The page defines the colours --text, --muted and --line. */
void page_begin(FILE *out, const char *title, const char *style);
void page_heading(FILE *out, const char *text);
void page_paragraph(FILE *out, const char *text);
void page_end(FILE *out);
