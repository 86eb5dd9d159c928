/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The setup of [experiment] or of a variant, and undoing it. */
#pragma once

#include "commands/ab/runner.h"

/* Notes the scheduler settings on disk, and runs the setup. setup_undo must follow in any case. */
int setup_begin(struct runner *runner, const struct section *section);

/* How many setups are in force. */
size_t setup_depth(const struct runner *runner);

/* Undoes them down to `depth`, after work that gave `status`. Returns the last failure. */
int setup_undo(struct runner *runner, size_t depth, int status);

/* Undoes the setups of a process that was killed, whatever its folder. Call it before folder_open.
 */
void setup_recover_host(struct runner *runner);

/* Runs the teardowns that this folder's experiment missed when its host went down. */
void setup_recover_folder(struct runner *runner);
