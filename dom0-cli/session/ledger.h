/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The domains that a reader knows: their names, and vCPUs' totals at the last read and now. */
#pragma once

#include "model/usage.h"
#include "session/session.h"

struct ledger {
    struct session *session;
    GHashTable *domains;
    GHashTable *by_serial; /* The accounts, */
    GPtrArray *accounts;   /* which this owns, ordered by serial. */
    uint64_t deaths;       /* Our position in their log. */
    int names_fd;
};

/* Whether it succeeds or not, call ledger_close. */
int ledger_open(struct ledger *ledger, struct session *session);
void ledger_close(struct ledger *ledger);

/* Gets the totals of the living and the dead, and names those that are new. */
int ledger_update(struct ledger *ledger);

int ledger_update_deaths(struct ledger *ledger);

/* To be called when names_fd is readable. */
int ledger_update_names(struct ledger *ledger);

/* Makes the totals of the last update the start of the measurement. */
void ledger_set_baseline(struct ledger *ledger);

/* Gives what the updates added since the last time, and forgets the dead that it gave then. */
void ledger_settle(struct ledger *ledger, struct usage *usage);

/* Makes sure that the record's domain is in `domains`. */
int ledger_meet(struct ledger *ledger, const struct xen_xcmiss_record *record);

/* Whether the totals of the baseline, or of the last update, include the record. */
bool ledger_baseline_has(const struct ledger *ledger, const struct xen_xcmiss_record *record);
bool ledger_totals_have(const struct ledger *ledger, const struct xen_xcmiss_record *record);
