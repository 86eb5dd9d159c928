/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What profile prints: each domain's share of the samples, and what is missing from them. */
#pragma once

#include <stdio.h>

#include "base/format.h"
#include "commands/profile/plan.h"
#include "model/host.h"
#include "model/summary.h"

struct shares {
    const struct sampling_plan *plan;
    GHashTable *by_serial;
    struct xen_xcmiss_sampling_losses losses;
};

void shares_init(struct shares *shares, const struct sampling_plan *plan);
void shares_free(struct shares *shares);

void shares_add(struct shares *shares, const struct xen_xcmiss_sample *sample);

/* The summary, of the same time, gives the rows and the exact counts. Losses also get notices. */
void shares_write(const struct shares *shares, const struct summary *summary,
                  const struct host *host, enum format format, FILE *out);
