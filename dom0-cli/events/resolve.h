/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One event, from its name to its selects and back. */
#pragma once

#include "events/events.h"

/* Fails with the reason alone, which does not repeat the name. */
int event_resolve(const char *name, const struct xen_xcmiss_info *pmu, struct event *event);

/* As raw codes with :u or :k: r412e, the sum r5843+rff72 or, on a hybrid, r3f24/r0124:u. Interned.
 */
const char *event_raw_name(const struct event *event);

/* Under its portable name if it has one, else as above. */
const char *event_name(const struct event *event, const struct xen_xcmiss_info *pmu);
