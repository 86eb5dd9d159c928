/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPU as this process sees it, for when no patched Xen is there to ask. */
#pragma once

#include <stdint.h>

#include <xcmiss.h>

/* Fills in what CPUID tells. `counters` is 0 if it shows none, as under most hypervisors. */
void local_cpu(struct xen_xcmiss_info *pmu);

/* The same CPU with every counter present and free: resolves events for their encodings alone. */
struct xen_xcmiss_info with_any_counters(const struct xen_xcmiss_info *pmu);

/* Printable, trimmed and interned. */
const char *cpu_brand(const struct xen_xcmiss_info *pmu);
