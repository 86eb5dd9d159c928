/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keys of an experiment file, and the fields of a section that they fill. */
#pragma once

#include "commands/ab/experiment.h"

enum section_kind {
    SECTION_EXPERIMENT,
    SECTION_VARIANT,
    SECTION_WORKLOAD,
};

/* Their words in headings; ends with NULL. */
extern const char *const section_kinds[];

int key_set(struct section *section, enum section_kind kind, const char *name, const char *value);

/* Adds the keys that bear on a result, as experiment_definition describes. */
void keys_describe(const struct section *section, json_t *definition);
