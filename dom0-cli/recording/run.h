/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A whole recording as one run. */
#pragma once

#include <jansson.h>

/*
 * The run that `report --format json` writes for the file. Its key "recording" holds "complete"
 * (false if the file was cut short), "lost_records", and "notes": sentences to show to the user.
 */
json_t *recording_run(const char *path);
