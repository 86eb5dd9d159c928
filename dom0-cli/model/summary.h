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
};

/* Points into the usage, the events and the domains that it was made from. */
struct summary {
    const struct event_set *events;
    struct metrics metrics;
    const char *glob;
    enum grouping by;
    uint64_t elapsed_ns;
    bool lacks_wait; /* For the caller to set, where the usage was added up from slices. */
    GArray *domains; /* struct row: the domains that match, by id and then by age. */
    struct row idle; /* It has no domain. */

    /* Whatever the glob: the counts of all domains and idle; the times and switches of domains. */
    struct tally host;
};

/* `domains` must have each domain of the usage. `glob` may be NULL. */
void summary_init(struct summary *summary, const struct usage *usage,
                  const struct event_set *events, GHashTable *domains, const char *glob,
                  enum grouping by);
void summary_free(struct summary *summary);

/* A struct row per domain or per vCPU, as `by` says. The caller frees the array. */
GArray *summary_rows(const struct summary *summary);

bool summary_measures(const struct summary *summary, enum metric metric);
double summary_metric(const struct summary *summary, enum metric metric, const struct tally *tally);

/* The rule of --domain: the name itself, a shell pattern that matches it, or the id. */
bool domain_matches(const struct domain *domain, const char *glob);
