/* SPDX-License-Identifier: GPL-2.0-or-later */
/* PDF and PNG from SVG. librsvg's program does it, since linking the library would bring in X. */
#pragma once

#include <stdio.h>

#include "base/format.h"

/* `format` is SVG, PDF or PNG. */
int write_svg_as(const char *svg, enum format format, FILE *out);
