/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The vendors' JSON tables of events, as Intel's perfmon and Linux's perf publish them. */
#pragma once

#include "events/vendor.h"

/*
 * The events of one type of core in --vendor-tables or else in /etc/xcmiss/vendor-tables, as from
 * vendor_tree_new: none without either. NULL on failure. The tree is kept for later calls, and is
 * not the caller's.
 */
GTree *tables_of(const struct xen_xcmiss_info *pmu, unsigned type);
