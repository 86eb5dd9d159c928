/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The primary questions as users declare them: with --primary, or in the experiment's file. */
#pragma once

#include "comparison/comparison.h"

struct primary {
    const char *typed;
    const char *domain; /* A name or a shell pattern; NULL for every guest. */
    const struct measure *measure;
    bool found; /* Some subject has a value for it. */
};

/* An array of struct primary. Sets the comparison's `declared`. */
GArray *primaries_read(struct comparison *comparison, const GArray *choices,
                       const struct compare_options *options);

bool primary_is_about(const struct primary *primary, const struct row_subject *subject);

/* A primary with no values fails if it is the option's, and gets a note if it is the file's. */
int primaries_check_found(struct comparison *comparison, const GArray *primaries,
                          const struct compare_options *options);
