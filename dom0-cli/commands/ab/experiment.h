/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An experiment, as its file describes it. docs/man/xcmiss-ab.roff lists the keys. */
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
    uint32_t seen; /* A bit for each key that it has had. */

    /* [experiment] and [variant]. Lists are NULL-terminated, or NULL if empty. */
    char **setup, **teardown;
    const char *scheduler, *xen, *xen_args;
    struct xen_build build; /* Of a variant, in an experiment that reboots. */
    uint64_t timeout_ns;    /* Workloads have it too. */

    /* [variant]. One with `sweep` is replaced by one for each value. */
    char **sweep;
    const char *sweep_name, *value;

    /* [experiment] */
    uint64_t pairs, seed;
    uint64_t warmup_ns, duration_ns;
    const char *events, *primary;
    bool record, mixed_sources;
    char **guests;

    /* [workload] */
    const char *run, *domain, *score, *better, *unit;
    bool background;
    GArray *named_scores; /* struct section, with `score`, `better` and `unit`. */
};

#define NO_SEED UINT64_MAX
#define MAX_SECTIONS 256 /* Of each kind. */

typedef struct experiment {
    const char *path, *text;
    const char *folder; /* The earlier experiment's folder that it was read from, or NULL. */
    json_t *folder_state;
    const char *directory; /* The file's: where commands run, and where `xen` is looked for. */
    struct section general;
    GArray *variants, *workloads; /* struct section; they have inherited from `general`. */
    bool aa, reboots;
} Experiment;

#define section_at(list, index) (&g_array_index(list, struct section, index))

/* `path` is a file, or an experiment's folder. With `aa`, the variants are the file's first and a
 * copy of it. */
struct experiment *experiment_read(const char *path, bool aa);
void experiment_free(struct experiment *experiment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Experiment, experiment_free)

/* Whether a workload's `domain`, or `guests`, has that name. */
bool experiment_names_guest(const struct experiment *experiment, const char *name);

/* All such names, as the keys of an object. */
json_t *experiment_guests(const struct experiment *experiment);

/* Adds a section to a list, if its name is good. The result is valid until the next is added. */
struct section *section_add(GArray *list, const char *kind, const char *name, unsigned line);
GArray *section_list_new(void);

/* Puts the file, the line and the title before the last failure's message. Returns -1. */
int fail_in(const struct experiment *experiment, const struct section *section);

/* Everything that bears on a result, as {"[variant base] setup": "..."}. */
json_t *experiment_definition(const struct experiment *experiment);
