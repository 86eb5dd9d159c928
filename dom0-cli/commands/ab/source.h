/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a folder of results keeps so that its experiment can run again:
 *
 *   ab-source/experiment.ini  the file
 *   ab-source/SCRIPT          the scripts that its commands name
 *   ab-source/ab-builds/ID/   each build: its image, origin, config and diff
 */
#pragma once

#include "commands/ab/folder.h"

#define SOURCE_FOLDER "ab-source"

/* Copies all that into the folder. Commands that ran from another folder's copy now run from this.
 */
int source_store(struct folder *folder, struct experiment *experiment);

/*
 * Gives variants that name no build the folder's copy of the Xen that the experiment began on.
 * `build_id` is the running Xen's, or NULL once the reboots have begun.
 */
int source_use_running_xen(struct folder *folder, struct experiment *experiment,
                           const char *build_id);

/* For an experiment whose `path` is such a folder: these two come before and after its sections. */
int source_open(struct experiment *experiment);
void source_inherit(struct experiment *experiment);

/* The stored build of a variant, or NULL. The caller frees it. */
char *source_build_folder(const struct experiment *experiment, const struct section *variant);
