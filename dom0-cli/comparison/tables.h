/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison's tables. The caller frees each. */
#pragma once

#include "comparison/comparison.h"
#include "render/table.h"

struct table *sides_table(const struct comparison *comparison);
struct table *differences_table(const struct comparison *comparison);

/* For people: the findings from `first` up to `end`, which are all of one side. */
struct table *findings_table(const struct comparison *comparison, unsigned first, unsigned end);

/* For programs: every finding. */
struct table *findings_data(const struct comparison *comparison);

struct table *runs_table(const struct comparison *comparison);
