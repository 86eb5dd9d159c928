/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An experiment, as its file describes it. docs/ab.md is the file's reference. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "grub/build.h"

/* What a heading and its keys say. Each kind of section uses some of the fields. */
struct section {
    const char *name;
    const char *title; /* As messages cite it: "[variant base]". */
    unsigned line;

    /* [experiment] and [variant]. Lists are NULL-terminated, or NULL if empty. */
    char **setup, **teardown;
    const char *scheduler, *xen, *xen_args;
    struct xen_build build; /* Of a variant with `xen`. */
    uint64_t timeout_ns;    /* Workloads have it too. */

    /* [experiment] */
    uint64_t pairs, seed;
    uint64_t warmup_ns, duration_ns;
    const char *events;
    char **guests;

    /* [workload] */
    const char *run, *domain, *score, *better;
    bool background;
};

#define NO_SEED UINT64_MAX
#define MAX_SECTIONS 256 /* Of each kind. */

typedef struct experiment {
    const char *path;
    const char *directory; /* The file's: where commands run, and where `xen` is looked for. */
    struct section general;
    GArray *variants, *workloads; /* struct section; they have inherited from `general`. */
    bool aa, reboots;
} Experiment;

#define section_at(list, index) (&g_array_index(list, struct section, index))

/* With `aa`, the variants are the file's first and a copy of it. */
struct experiment *experiment_read(const char *path, bool aa);
void experiment_free(struct experiment *experiment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Experiment, experiment_free)

/* Whether a workload's `domain`, or `guests`, has that name. */
bool experiment_names_guest(const struct experiment *experiment, const char *name);

/* Everything that bears on a result, as {"[variant base] setup": "..."}. */
json_t *experiment_definition(const struct experiment *experiment);
