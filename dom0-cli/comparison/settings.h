/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The builds and settings that runs were made with: what differs, and what must not. */
#pragma once

#include "comparison/stored_run.h"

/* Every value that each setting had in the runs of one side. Runs then need not keep their host. */
struct settings;

struct settings *settings_new(void);
void settings_free(struct settings *settings);

/* Fails if the run has another build or scheduler setting than the earlier ones. */
int settings_add(struct settings *settings, const struct stored_run *run);

/* What the guests ran under: "credit", or "credit (db), credit2 (web)". The caller frees it. */
char *settings_schedulers(const struct settings *settings);

struct difference {
    char *setting;
    char **values; /* One a side: all that its runs had, or "-". */
};

/*
 * Returns an array of struct difference: the settings that are not the same in all runs of all
 * `sides`, which are struct settings. Fails if an event does not mean the same in every run.
 */
GArray *settings_compare(const GPtrArray *sides);
