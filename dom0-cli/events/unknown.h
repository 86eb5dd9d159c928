/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a name is no event of this CPU. */
#pragma once

#include "events/events.h"

/* Fails with what the name is instead, or with what may have been meant. */
int fail_unknown_event(const char *name, const struct xen_xcmiss_info *pmu);
