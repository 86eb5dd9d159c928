/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which neighbours cause a victim's misses, and how many. docs/estimates.md gives the reasoning. */
#pragma once

#include "analysis/samples.h"

enum evidence_kind {
    /* These two are blamed. */
    EVIDENCE_RISES,  /* The victim's MPKI rises and falls with its misses. */
    EVIDENCE_EVICTS, /* The victim re-warms after it waits, and this one missed in that time. */
    EVIDENCE_NONE,
    EVIDENCE_TOO_FEW_SAMPLES,
    EVIDENCE_TOO_FEW_MISSES, /* It brings in too few lines to be the cause. */
    EVIDENCE_TOO_SMALL,      /* What it adds is lost in the error of another's figure. */
    EVIDENCE_TOO_STEADY,
    EVIDENCE_TANGLED,   /* It moves with the victim, but so does another, in the same way. */
    EVIDENCE_SUFFERS,   /* Its misses move with the victim's because it, too, loses lines. */
    EVIDENCE_SAME_LOAD, /* They move together, but the victim's own use of the cache does too. */
    EVIDENCE_KINDS
};

extern const char *const evidence_labels[EVIDENCE_KINDS];

/* Figures are in the victim's misses per 1,000 of its instructions, and NaN unless it is blamed. */
struct suspect {
    const struct neighbour *neighbour;
    enum evidence_kind evidence;
    double added, at_least, at_most;
    double score; /* Ranks those that are not blamed. */
};

/* Bounds on the part of the victim's MPKI that is re-warming after other domains had its CPU. */
struct rewarm_mpki {
    double at_least, at_most;
};

/*
 * A struct suspect for each neighbour, the likeliest first. They point into the samples, which are
 * evened out. `rewarm` is 0 where there are no slices to learn it from.
 */
GArray *blame_rank(struct samples *samples, struct rewarm_mpki rewarm);

bool suspect_is_blamed(const struct suspect *suspect);

/* What it would add if each of its misses caused one of the victim's. */
double suspect_own_mpki(const struct samples *samples, const struct suspect *suspect);

double activity_mpki(const struct activity *activity);
