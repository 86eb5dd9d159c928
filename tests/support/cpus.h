/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CPUs as a patched Xen would describe them. */
#pragma once

#include <stdint.h>

#include <xcmiss.h>

/* Family 6, with three fixed counters. */
struct xen_xcmiss_info intel_cpu(unsigned model, unsigned general_counters);
struct xen_xcmiss_info hybrid_cpu(unsigned model);

/* With six counters. */
struct xen_xcmiss_info amd_cpu(unsigned family, unsigned model);
