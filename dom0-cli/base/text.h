/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Users' text, on its way to a terminal. */
#pragma once

/*
 * A copy in valid UTF-8, with control, line-breaking and invisible formatting characters spelled
 * out (\x1b, \u202e). The caller frees it.
 */
char *text_printable(const char *text);
