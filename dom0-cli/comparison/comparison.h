/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison: each domain and metric of each later side, against the first side. */
#pragma once

#include "comparison/compare.h"
#include "comparison/measure.h"
#include "comparison/settings.h"

enum verdict {
    VERDICT_NONE, /* A side has fewer than two values. */
    VERDICT_LOWER,
    VERDICT_HIGHER,
    VERDICT_EQUIVALENT,
    VERDICT_INCONCLUSIVE,
};

/* Arrays of two hold the baseline and then the other side. */
struct finding {
    unsigned side;
    const char *domain; /* HOST_LABEL for the host. */
    struct measure measure;
    int better;                     /* As in struct score. */
    unsigned available[2], used[2]; /* Runs with a value; and those of them in the estimate. */
    struct ratio estimate;
    double p_adjusted, p_equivalent_adjusted;
    enum verdict verdict;
    bool all_zero, within_margin, cpu_moved;
    unsigned runs_needed; /* A side, if inconclusive. */
};

/* A domain whose CPU share moved, whether or not that is among the metrics. */
struct cpu_move {
    struct finding share;
    unsigned first, end; /* The domain's findings. */
};

struct comparison {
    GPtrArray *sides;    /* struct side */
    GPtrArray *runs;     /* Of all sides. */
    GPtrArray *domains;  /* The names of those selected, and last the host. */
    GArray *differences; /* struct difference */
    GArray *findings;    /* By side, then domain, then metric. */
    GArray *cpu_moves;   /* struct cpu_move */
    GPtrArray *notes;    /* Sentences on what a reader must know. */
    double margin;
    size_t tests;
    bool has_totals; /* The host's figures are the runs' own, not the sum of their domains. */
};

/* Takes over `sides`, an array of struct side that frees its elements, even on failure. */
struct comparison *comparison_new(GPtrArray *sides, const struct compare_options *options);

struct observation comparison_observe(const struct comparison *comparison,
                                      const struct stored_run *run, const char *domain,
                                      const struct measure *measure);

/* Whether a later side has the very runs of the first. */
bool comparison_is_with_itself(const struct comparison *comparison, unsigned side);

/* The index after the last finding of the same side as finding `first`. */
unsigned comparison_side_end(const struct comparison *comparison, unsigned first);

static inline bool finding_differs(const struct finding *finding)
{
    return finding->verdict == VERDICT_LOWER || finding->verdict == VERDICT_HIGHER;
}

static inline struct side *comparison_side(const struct comparison *comparison, unsigned index)
{
    return comparison->sides->pdata[index];
}

static inline struct finding *comparison_finding(const struct comparison *comparison,
                                                 unsigned index)
{
    return &g_array_index(comparison->findings, struct finding, index);
}
