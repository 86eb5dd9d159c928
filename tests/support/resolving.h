/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Assertions on what a list of events resolves to. */
#pragma once

#include "events/events.h"

/* Resolves the events one by one. `expected` has the raw spelling of each, or - for a refusal. */
void expect_codes(struct xen_xcmiss_info pmu, const char *list, const char *expected);

void expect_names(struct xen_xcmiss_info pmu, const char *list, const char *expected);
void expect_refusal(struct xen_xcmiss_info pmu, const char *list, int status, const char *words);
