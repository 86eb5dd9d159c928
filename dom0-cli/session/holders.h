/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who keeps counters running. */
#pragma once

#include "hypervisor/hypervisor.h"

/*
 * In words, such as "process 412 (xcmiss top) counts cycles,llc-misses; domain 3 may read cycles".
 * The caller frees it.
 */
char *holders_text(struct hypervisor *hypervisor, const struct xen_xcmiss_info *info);
