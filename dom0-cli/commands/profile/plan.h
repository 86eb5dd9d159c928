/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to sample, on which counters, and what to count meanwhile. */
#pragma once

#include "events/events.h"

enum {
    MAX_PERIOD = INT32_MAX
};

struct sampling_plan {
    struct event event;
    uint64_t period;
    uint64_t counters;   /* A bitmap, with one for each of the event's terms. */
    const char *counted; /* The events to count meanwhile, as an interned list. */
};

/* A `period` of 0 stands for the event's default. */
int plan_sampling(struct sampling_plan *plan, const char *event, uint64_t period,
                  const struct xen_xcmiss_info *pmu);

/* The sampled event's index in the set, or -1. */
int plan_find_event(const struct sampling_plan *plan, const struct event_set *set);
