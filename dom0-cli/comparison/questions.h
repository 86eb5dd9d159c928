/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which rows a comparison has, and which of them are primary. */
#pragma once

#include "comparison/comparison.h"

/* Fills in the comparison's questions. Their findings are still blank. */
int questions_ask(struct comparison *comparison, const struct compare_options *options);

/* One with blank findings, which the caller frees. */
struct question *question_new(const struct comparison *comparison,
                              const struct row_subject *subject, const struct measure *measure);
