/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The explanations, in words and in a table. The caller frees each result. */
#pragma once

#include "comparison/why.h"
#include "render/table.h"

/* Pointers to those worth a reader's time: for a few guests, the side where MPKI changed most. */
GPtrArray *explanations_to_show(const struct comparison *comparison);

/* "With mine, web1 has fewer preemptions (...), at the same cost each (...)." */
char *explanation_text(const struct comparison *comparison, const struct explanation *explanation);

/* A row for each beginning of each of `explanations`, which are pointers; NULL stands for all. */
struct table *explanations_table(const struct comparison *comparison,
                                 const GPtrArray *explanations);
