/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who keeps counters running. */
#pragma once

#include "hypervisor/hypervisor.h"

/* Both are interned. */
struct holders {
    const char
        *who; /* Such as "process 412 (xcmiss top) counts cycles; domain 3 may read cycles". */
    const char *cure; /* Such as "stop such a process". */
} holders_describe(struct hypervisor *hypervisor, const struct xen_xcmiss_info *info);
