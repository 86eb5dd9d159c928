/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Divides CPUs among claims by weight, within each claim's demand and affinity. */
#pragma once

#include "base/array.h"

/* Amounts are in CPUs. */
struct claim {
    double weight, demand, share;
    struct affinity *affinity;
    void *owner; /* For the caller. */
};

struct division;

/* For CPUs with numbers below `cpu_limit`. */
struct division *division_new(unsigned cpu_limit);
void division_free(struct division *division);

/* For all the claims that may use just these CPUs (unsigned). Takes over the array. */
struct affinity *division_affinity(struct division *division, GArray *cpus);

/* Sets the shares, so that the least share for its weight is as large as it can be, and so on. It
 * reorders the claims. */
void division_solve(struct division *division, struct claim *claims, size_t count);

/* The same for `capacity` CPUs that any of the claims may use. */
void share_by_weight(struct claim *claims, size_t count, double capacity);
