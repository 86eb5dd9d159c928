/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows domains' weights, caps and affinities, to work out what each is entitled to. */
#pragma once

#include "hypervisor/hypervisor.h"
#include "model/usage.h"

struct shares {
    struct host *host; /* With its domains; NULL before shares_describe. */
    gint64 described_at, cost_us;
    uint32_t newest_serial;
    bool fresh; /* The last shares_entitle described the host. */
};

int shares_describe(struct shares *shares, struct hypervisor *hypervisor);

/* Sets the entitlements of an interval that has just ended. */
int shares_entitle(struct shares *shares, struct hypervisor *hypervisor, struct usage *usage,
                   GHashTable *domains);
