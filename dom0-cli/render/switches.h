/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What trace and report --by slice print: a line for each slice, its pieces merged, in the order
 * that they ended. */
#pragma once

#include <stdio.h>

#include "base/format.h"
#include "model/slice.h"
#include "model/usage.h"

struct switches;

/* Borrows all its arguments. Writes the header, if the format has one. `glob` may be NULL. */
struct switches *switches_new(const struct event_set *events, GHashTable *domains, const char *glob,
                              enum format format, FILE *out);
/* For a source that does not tell waits and tags. */
void switches_lack_waits(struct switches *switches);

void switches_free(struct switches *switches);

/* A slice_sink, with the switches as its context. */
slice_sink switches_add;

/* Prints the lines up to `time_ns`, by which every CPU's slices must have been added. */
void switches_print(struct switches *switches, uint64_t time_ns);

/* Prints the rest, and the slices that are still running. Returns the number of lost records. */
uint64_t switches_finish(struct switches *switches);
