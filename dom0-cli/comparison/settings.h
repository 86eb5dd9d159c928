/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The builds and settings that runs were made with: what differs, and what must not. */
#pragma once

#include "comparison/side.h"

struct difference {
    char *setting;
    char **values; /* One a side: all that its runs had, or "-". */
};

/*
 * Returns an array of struct difference: the settings that are not the same in all runs. Fails
 * if one side mixes builds or schedulers, or if an event does not mean the same in every run.
 */
GArray *settings_compare(GPtrArray *sides);
