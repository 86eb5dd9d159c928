/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counters, which an experiment keeps from start to end so that no other reader takes them. */
#pragma once

#include "session/session.h"

struct reservation {
    GPtrArray
        *groups; /* Lists of events that fit at once. A run is repeated for each further one. */
    struct session session;
    const char *held; /* One of `groups`, or NULL. */
};

/* Divides `events`, or the default ones, among groups, and takes the counters for the first. */
int reservation_take(struct reservation *reservation, struct hypervisor *hypervisor,
                     const char *events);

/* Exchanges the counters for those of another group. */
int reservation_switch(struct reservation *reservation, const char *group);

void reservation_release(struct reservation *reservation);
