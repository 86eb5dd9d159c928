/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What all figures in SVG share. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* The first seven are from Okabe and Ito, and the colour-blind can tell them apart. */
extern const char *const svg_colours[9];

/* An element around users' text. `attributes` is a printf format, with a space before each. */
void svg_element(FILE *out, const char *name, const char *text, const char *attributes, ...)
    G_GNUC_PRINTF(4, 5);

/*
 * Returns the text within `limit` letters, and raises `widest` to its width. The middle goes
 * first, since generated names differ at the end.
 */
char *svg_fit(const char *text, int limit, int *widest);
