/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What xcmiss record does around the recorder: its file, its command and its messages. */
#pragma once

#include "recording/recorder.h"

struct record_request {
    const char *events, *path;
    unsigned output_flags;
    uint64_t duration_ns; /* 0 for none. */
    char **command;       /* NULL for none. */
    uint64_t period_ns;   /* Between checkpoints. */
    uint64_t max_size;
};

/* Returns the command's status, 0, or -1. After a failure the file is valid as far as it goes. */
int record(const struct record_request *request);
