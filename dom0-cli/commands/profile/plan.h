/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to sample, on which counter, and inside which counting session. */
#pragma once

#include "events/events.h"

enum {
    MAX_PERIOD = INT32_MAX
};

struct sampling_plan {
    struct event event;
    uint64_t period;
    unsigned counter;
    const char *counted; /* The session's events, as an interned list. */
};

/* A `period` of 0 stands for the event's default. */
int plan_sampling(struct sampling_plan *plan, const char *event, uint64_t period,
                  const struct xen_xcmiss_info *pmu);

/* The sampled event's index in the set, or -1. */
int plan_find_event(const struct sampling_plan *plan, const struct event_set *set);
