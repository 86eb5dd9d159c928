/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of CPUs, as xl spells them: 0-3,8. */
#pragma once

#include <glib.h>

/* `cpus` are unsigned, and ascend. The caller frees the text. */
char *ranges_text(const GArray *cpus);

/* The CPUs below `limit` that the text names. It may also be "all" or "none". */
GArray *ranges_parse(const char *text, unsigned limit);
