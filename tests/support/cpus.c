/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "support/cpus.h"

struct xen_xcmiss_info intel_cpu(unsigned model, unsigned general_counters)
{
    return (struct xen_xcmiss_info){
        .vendor = XEN_XCMISS_VENDOR_INTEL,
        .family = 6,
        .model = model,
        .counters = ((1ULL << general_counters) - 1) | 7ULL << XEN_XCMISS_FIXED_BASE,
        .select_mask = 0xff87ffff,
    };
}

struct xen_xcmiss_info hybrid_cpu(unsigned model)
{
    struct xen_xcmiss_info pmu = intel_cpu(model, 6);

    pmu.flags = XEN_XCMISS_INFO_HYBRID;
    return pmu;
}

struct xen_xcmiss_info amd_cpu(unsigned family, unsigned model)
{
    return (struct xen_xcmiss_info){
        .vendor = XEN_XCMISS_VENDOR_AMD,
        .family = family,
        .model = model,
        .counters = 0x3f,
        .select_mask = 0xfff87ffff,
    };
}
