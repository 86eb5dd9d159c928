/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The folder of an experiment's results:
 *
 *   VARIANT/NNN.json    the run of pair NNN; that it exists is what marks it as done
 *   VARIANT/recordings/NNN.xcm
 *   VARIANT/NNN.log     what its commands printed
 *   VARIANT/NNN.failed  the same for a failed run, with the reason
 *   ab-state.json       {version, id, seed, definition, undo, ...}
 *   ab-source/          see source.h
 *   ab-log.txt          progress, also that made after a reboot with nobody watching
 *   ab-result.txt       the comparison
 */
#pragma once

#include "commands/ab/plan.h"

struct folder {
    char *path; /* Absolute. */
    json_t *state;
    int lock;
};

/* Creates it if need be, and keeps any other process out. */
int folder_open(struct folder *folder, const char *path);
void folder_close(struct folder *folder);

/* The state of the folder with that path, which is empty if it is new. The caller owns it. */
json_t *folder_load_state(const char *folder);

/* The seed that the folder at `path` has saved, or NO_SEED. Changes nothing. */
uint64_t folder_saved_seed(const char *path);

/* Makes the folder this experiment's, unless it holds runs of a different one. */
int folder_adopt(struct folder *folder, const struct experiment *experiment);

/* Whole or not at all, and on disk when they return. */
int folder_save_state(struct folder *folder);
int folder_write(struct folder *folder, const char *name, const char *text);
int folder_store_run(struct folder *folder, const struct planned_run *run, const json_t *json,
                     const char *transcript);
int folder_store_failure(struct folder *folder, const struct planned_run *run,
                         const char *transcript);

/* The file of a run's recording, from its variant's folder; and the same from anywhere. Interned.
 */
const char *folder_recording_name(const struct planned_run *run);
const char *folder_recording_path(const struct folder *folder, const struct planned_run *run);

bool folder_has_runs(const struct folder *folder);
bool folder_has_run(const struct folder *folder, const struct planned_run *run);

/* Adds a line to the log, once the folder is open; folder_say shows it on standard error too. */
void folder_log(struct folder *folder, const char *line);
void folder_say(struct folder *folder, const char *format, ...) G_GNUC_PRINTF(2, 3);
