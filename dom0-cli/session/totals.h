/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The domains that a reader knows: their names, and what their vCPUs have done since a read. */
#pragma once

#include "model/usage.h"
#include "session/session.h"

struct totals {
    struct session *session;
    GHashTable *domains;
    GHashTable *by_serial; /* struct domain_totals, */
    GPtrArray *in_order;   /* which this owns, ordered by serial. */
    uint64_t updated_at;   /* Xen's time. */
    int names_fd;
    bool keeps_dead; /* They stay in `domains` until totals_drop_dead. */
    bool ended;      /* The last usage has been taken, so names alone may change. */
};

/* Whether it succeeds or not, call totals_close. */
int totals_open(struct totals *totals, struct session *session);
void totals_close(struct totals *totals);

/* Gets the totals of the living and the dead, and asks for the names of those that are new. */
int totals_update(struct totals *totals);

int totals_update_deaths(struct totals *totals);
void totals_drop_dead(struct totals *totals);

/* Takes in the names that have arrived, as when names_fd is readable. It never waits for one. */
int totals_update_names(struct totals *totals);

/* Makes the totals of the last update the start of the measurement. */
void totals_set_baseline(struct totals *totals);

/*
 * Gives what the updates added in an interval of `elapsed_ns`, and forgets the dead that it gave
 * the time before. Each CPU ends an interval by its own clock, so a vCPU can have used a little
 * more time than that. The surplus goes to the next interval, or else makes the `last` one longer.
 */
void totals_take_usage(struct totals *totals, uint64_t elapsed_ns, bool last, struct usage *usage);

/* Makes sure that this domain is in `domains`. `id` serves if Xen no longer lists it. */
int totals_add_domain(struct totals *totals, uint32_t serial, uint16_t id);

/* Whether the totals of the baseline, or of the last update, include the record. */
bool totals_baseline_has(const struct totals *totals, const struct xen_xcmiss_record *record);
bool totals_have(const struct totals *totals, const struct xen_xcmiss_record *record);
