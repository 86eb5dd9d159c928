/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where each vCPU is at the end of an interval. Totals do not tell, so Xen is asked. */
#pragma once

#include "hypervisor/hypervisor.h"
#include "model/usage.h"

/* Each is UNKNOWN if Xen does not tell. */
struct place {
    int cpu, core, llc;
};

struct places;

struct places *places_new(void);
void places_free(struct places *places); /* Takes NULL too. */

/* Asks only after the vCPUs that are new or have moved. */
void places_update(struct places *places, struct hypervisor *hypervisor, const struct host *host,
                   const struct usage *usage, GHashTable *domains);

struct place places_find(const struct places *places, const struct vcpu_usage *vcpu);

bool places_have_several_caches(const struct places *places);
