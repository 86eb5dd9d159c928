/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPU time that each vCPU is entitled to, and how near a pool's scheduler came to that. */
#pragma once

#include "model/host.h"
#include "model/usage.h"

/*
 * Sets each vCPU's entitled_ns, and each domain's share. A pool's CPUs are divided in proportion to
 * weights, among vCPUs and within their hard affinities. No vCPU gets more than it asked for, and
 * no domain more than its cap; what they leave goes to the others.
 *
 * This takes demand to be steady, so call it for short intervals and add them up. A domain has the
 * settings of `host`, or those of `before` if it has gone. One that both lack is entitled to what
 * it got.
 */
void fairness_entitle(struct usage *usage, GHashTable *domains, const struct host *before,
                      const struct host *host);

/* Sums over a pool's domains, of which all zeros are none. */
struct fairness {
    double got, entitled, squares;
};

void fairness_add(struct fairness *fairness, const struct tally *domain);

/*
 * Jain's index of got / entitled, with each domain counting as much as it is entitled to: 1 if all
 * got the same part of their due, and 1/2 if one of two equals got nothing. NAN for no domains.
 */
double fairness_index(const struct fairness *fairness);
