/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Xen's side of a profile: starting, fetching samples and stopping. */
#pragma once

#include "commands/profile/plan.h"
#include "session/session.h"

/* A quarter of the time in which a CPU can fill its queue. */
#define FETCH_INTERVAL_US                                                                          \
    (XEN_XCMISS_SAMPLE_QUEUE / XEN_XCMISS_SAMPLE_BUDGET * XEN_XCMISS_SAMPLE_TICK_MS * 1000 / 4)

struct sampler {
    struct hypervisor *hypervisor;
    uint32_t reader;
};

int sampler_start(struct sampler *sampler, const struct session *session,
                  const struct sampling_plan *plan);
int sampler_stop(struct sampler *sampler, struct xen_xcmiss_sampling_losses *losses);

/* Replaces the array's struct xen_xcmiss_sample with those that Xen has queued. */
int sampler_fetch(struct sampler *sampler, GArray *samples);
