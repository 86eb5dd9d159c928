/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A usage, arranged in the rows that every table and run has. */
#pragma once

#include "model/metrics.h"

#define IDLE_LABEL "(idle)"
#define HOST_LABEL "(host)"

enum grouping {
    BY_DOMAIN,
    BY_VCPU,
};

enum {
    ALL_VCPUS = -1
};

struct row {
    const struct domain *domain;
    int vcpu; /* Or ALL_VCPUS. */
    struct tally tally;
    const struct vcpu_usage *vcpus; /* Those that it sums. */
    unsigned vcpu_count;
    bool has_latency;
    double latency[WAIT_KINDS][LATENCY_FIGURES];
};

struct pool_fairness {
    unsigned pool;
    double index;
};

/* Points into the usage, the events and the domains that it was made from. */
struct summary {
    const struct usage *usage; /* In which a guest that migrated to this host is one domain. */
    const struct event_set *events;
    struct metrics metrics;
    const char *glob;
    enum grouping by;
    uint64_t elapsed_ns;
    bool from_slices; /* For the caller to set: slices tell only times, switches and counts. */
    GArray *domains;  /* struct row: the domains that match, by id and then by age. */
    struct row idle;  /* It has no domain. */

    /* Whatever the glob: the counts of all domains and idle, and the other figures of domains. */
    struct row host;
    GArray *pools; /* struct pool_fairness, of those whose scheduler has weights. */

    struct usage joined; /* What `usage` points to, if a guest did migrate. */
};

/* `domains` must have each domain of the usage. `glob` is for domain_matches. */
void summary_init(struct summary *summary, const struct usage *usage,
                  const struct event_set *events, GHashTable *domains, const char *glob,
                  enum grouping by);
void summary_free(struct summary *summary);

/* A struct row per domain or per vCPU, as `by` says. The caller frees the array. */
GArray *summary_rows(const struct summary *summary);

/* The row of the vCPU at `index` among those of a row. */
struct row summary_vcpu_row(const struct summary *summary, const struct row *whole, unsigned index);

/* Adds the row's waits to a histogram, with those that have not ended. */
void summary_waits(const struct summary *summary, const struct row *row, enum wait_kind kind,
                   struct histogram *histogram);

/* `figure` is an enum quantity or an enum derived_figure. NAN if the row does not have it. */
double summary_figure(const struct summary *summary, const struct row *row, int figure);

/* Whether any row could have the metric. */
bool summary_measures(const struct summary *summary, enum metric metric);
double summary_metric(const struct summary *summary, enum metric metric, const struct row *row);
