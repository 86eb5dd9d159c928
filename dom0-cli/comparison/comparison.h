/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A comparison. Each question is one metric of one domain, and has a finding for each later side
 * against the first. It is built in the order of these files: questions, verdicts, why, notes.
 */
#pragma once

#include "comparison/choice.h"
#include "comparison/compare.h"
#include "comparison/phrases.h"
#include "comparison/side.h"

/* The part of SIGNIFICANCE that the primary questions get. */
#define PRIMARY_SHARE 0.8

enum {
    MOST_NAMES = 8 /* In one sentence. */
};

enum verdict {
    VERDICT_NONE, /* A side has fewer than two values. */
    VERDICT_LOWER,
    VERDICT_HIGHER,
    VERDICT_EQUIVALENT,
    VERDICT_INCONCLUSIVE,
};

/* What has rows: a domain, a pool or the host. */
struct row_subject {
    const char *name;
    enum {
        ABOUT_GUEST,
        ABOUT_DOM0,
        ABOUT_POOL,
        ABOUT_HOST
    } kind;
    GPtrArray *runs; /* Those that have it, in the order of their numbers. */
    GArray *scores;  /* struct score: each of its scores once. */
    bool has_workload;
    bool fixed_work; /* The runs differ in length, and it did the same work in each. */
};

/* Arrays of two hold the baseline and then the other side. */
struct finding {
    const struct question *question;
    unsigned side;
    unsigned available[2], used[2]; /* Runs with a value; and those of them in the estimate. */
    struct ratio estimate;
    double p_adjusted, p_equivalent_adjusted;
    enum verdict verdict;
    bool all_zero, within_margin, cpu_moved;
    bool length_moved;    /* The length of the runs alone would move this count. */
    unsigned runs_needed; /* A side, if inconclusive. */
};

struct question {
    const struct row_subject *subject;
    const struct measure *measure;
    bool primary;
    struct finding findings[]; /* Side 1 has the first. */
};

struct comparison {
    GPtrArray *sides;    /* struct side */
    GPtrArray *runs;     /* Of all sides. */
    GArray *differences; /* struct difference */
    GPtrArray *subjects; /* Those selected; the host is last. */
    struct measures *measures;
    GPtrArray *questions; /* The primary ones first; then by subject, then by metric. */
    unsigned primaries;
    bool declared;         /* The user named the primaries. */
    bool named_metrics;    /* The user named the metrics. */
    size_t tests[2];       /* Of the other questions, and of the primary ones. */
    GArray *cpu_moves;     /* struct finding: CPU shares that moved, whatever the metrics. */
    GPtrArray *cpu_shares; /* The questions of those findings. */
    GArray *explanations;  /* struct explanation */
    GPtrArray *notes;      /* Sentences on what the reader should do. */
    double margin;
    bool has_totals; /* The host's figures are the runs' own, not the sum of their domains. */
};

/* Takes over `sides`, an array of named sides that frees its elements, even on failure. */
struct comparison *comparison_new(GPtrArray *sides, const struct compare_options *options);

void comparison_note(struct comparison *comparison, const char *format, ...) G_GNUC_PRINTF(2, 3);

struct observation comparison_observe(const struct comparison *comparison,
                                      const struct stored_run *run,
                                      const struct row_subject *subject,
                                      const struct measure *measure);

/* A side's values for a question, as struct observation. The caller frees the array. */
GArray *comparison_values(const struct comparison *comparison, const struct question *question,
                          unsigned side);

/* Their mean and its interval, in the unit that people see. */
struct level comparison_level(const struct comparison *comparison, const struct question *question,
                              unsigned side);

/* Whether a later side has the very runs of the first. */
bool comparison_is_with_itself(const struct comparison *comparison, unsigned side);

/* How many questions, from the first, a paper's table and figures show. */
unsigned comparison_printed(const struct comparison *comparison);

/* Whether those are several, and all of one metric. */
bool comparison_prints_one_metric(const struct comparison *comparison);

/* Of the question's findings that differ, the one whose ratio is furthest from 1; or NULL. */
const struct finding *question_largest_change(const struct comparison *comparison,
                                              const struct question *question);

/* How far its ratio is from 1, either way, as a logarithm. */
double finding_size(const struct finding *finding);

/* 1 if a side's runs are clearly longer than the baseline's, -1 if shorter, else 0. */
int comparison_length_change(const struct comparison *comparison, unsigned side);

static inline struct side *comparison_side(const struct comparison *comparison, unsigned index)
{
    return comparison->sides->pdata[index];
}

static inline struct question *comparison_question(const struct comparison *comparison,
                                                   unsigned index)
{
    return comparison->questions->pdata[index];
}

static inline const struct finding *question_finding(const struct question *question, unsigned side)
{
    return &question->findings[side - 1];
}

static inline bool finding_differs(const struct finding *finding)
{
    return finding->verdict == VERDICT_LOWER || finding->verdict == VERDICT_HIGHER;
}

/* 1 if it changed for the better, -1 if for the worse, and 0 if neither is known. */
static inline int finding_gain(const struct finding *finding)
{
    int rise = (finding->verdict == VERDICT_HIGHER) - (finding->verdict == VERDICT_LOWER);

    return rise * finding->question->measure->better;
}
