/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The full-screen view of top's rows, and its keys. */
#pragma once

#include "commands/top/past.h"
#include "commands/top/rows.h"

struct screen;

/* Borrows the rows and the past. NULL, with no failure recorded, if the terminal cannot show it. */
struct screen *screen_open(struct rows *rows, const struct past *past, enum grouping by,
                           bool full_names);
void screen_close(struct screen *screen);

/* Readable when screen_handle_input has work to do, and whenever `other_fd` is. */
int screen_fd(struct screen *screen, int other_fd);

/* Takes keys and changes of size. Returns false when the user has quit. */
bool screen_handle_input(struct screen *screen);

bool screen_paused(const struct screen *screen);

/* `heading` is from host_heading. `note`, unless NULL, stands in place of the status. */
void screen_draw(struct screen *screen, const char *heading, const char *note);
