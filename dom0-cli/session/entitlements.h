/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows domains' weights, caps and affinities, to work out what each is entitled to. */
#pragma once

#include "hypervisor/hypervisor.h"
#include "model/usage.h"

struct entitlements {
    struct host *host; /* With its domains; NULL before entitlements_describe. */
    gint64 described_at, cost_us;
    uint32_t newest_serial;
    bool fresh; /* The last entitlements_add described the host. */
};

int entitlements_describe(struct entitlements *entitlements, struct hypervisor *hypervisor);

/* Sets the entitlements of an interval that has just ended. */
int entitlements_add(struct entitlements *entitlements, struct hypervisor *hypervisor,
                     struct usage *usage, GHashTable *domains);
