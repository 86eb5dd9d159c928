/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison's tables for people. The caller frees each. */
#pragma once

#include "comparison/comparison.h"
#include "render/table.h"

/* This one has keys for programs too. */
struct table *sides_table(const struct comparison *comparison);

struct table *differences_table(const struct comparison *comparison);

/* The questions from `first` up to `end`. Three sides or more stand side by side. */
struct table *questions_table(const struct comparison *comparison, unsigned first, unsigned end);

/* What the marks mean in a table of rows that are not primary; NULL if it has none. */
char *marks_text(const struct comparison *comparison);
