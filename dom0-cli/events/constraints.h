/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which counters can count an event. A wrong counter does not fault: it gives a wrong number. */
#pragma once

#include "events/models.h"

#define GENERAL_COUNTERS ((UINT64_C(1) << XEN_XCMISS_FIXED_BASE) - 1)

/* Reasons for a refusal that several sources of names give. */
extern const char needs_second_register[], belongs_to_no_core[];

/* A bitmap, which may name counters that the CPU lacks. If it is 0, `reason` says why. */
uint64_t constraint_counters(enum core core, uint64_t code, const char **reason);
