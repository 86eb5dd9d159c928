/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a domain's misses changed, from the recordings of the runs: by how its slices began. */
#pragma once

#include "comparison/comparison.h"

enum beginning {
    BEGAN_PREEMPTED, /* Another guest's vCPU, or one of its own, had the CPU meanwhile. */
    BEGAN_MIGRATED,
    BEGAN_AFTER_DOM0,
    BEGAN_WARM,
    BEGAN_UNKNOWN,
    BEGINNINGS
};

/* One side's slices of one beginning. NAN is unknown. */
struct beginning_figures {
    double per_second, per_kilo_instruction;
    double mpki;                      /* Their misses, over all of the domain's instructions. */
    double rewarm, at_least, at_most; /* The extra misses of each. */
};

/* Arrays of two hold the baseline and then the other side. */
struct explanation {
    const struct finding *finding; /* Of the guest's MPKI. */
    struct beginning_figures figures[BEGINNINGS][2];
    int count_change[BEGINNINGS]; /* 1 or -1 if the runs show more or fewer such slices. */
};

/* Fills in the comparison's explanations. A recording that cannot be read gets a note. */
void explain_changes(struct comparison *comparison);
