/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which cores a CPU model has, since the meaning of an event select depends on the core. */
#pragma once

#include <stdint.h>

#include <xcmiss.h>

/* One bit each, so that a table row can name several. Cores with equal events share one. */
enum core {
    OTHER_INTEL = 1 << 0,
    SANDY_BRIDGE = 1 << 1, /* To Haswell. */
    BROADWELL = 1 << 2,
    SKYLAKE = 1 << 3,
    ICE_LAKE = 1 << 4, /* Client parts, with Tiger and Rocket Lake. */
    ICE_LAKE_SERVER = 1 << 5,
    GOLDEN_COVE = 1 << 6, /* With Raptor and Redwood Cove. */
    LION_COVE = 1 << 7,   /* With Cougar Cove. */
    GOLDMONT = 1 << 8,
    GRACEMONT = 1 << 9,  /* With Tremont. */
    CRESTMONT = 1 << 10, /* With Skymont. */
    DARKMONT = 1 << 11,

    OTHER_AMD = 1 << 12,
    BULLDOZER = 1 << 13,
    ZEN1_2 = 1 << 14,
    ZEN3 = 1 << 15,
    ZEN4_5 = 1 << 16,

    SKYLAKE_ON = SKYLAKE | ICE_LAKE | ICE_LAKE_SERVER | GOLDEN_COVE | LION_COVE,
    TREMONT_ON = GRACEMONT | CRESTMONT | DARKMONT,
    ANY_ATOM = GOLDMONT | TREMONT_ON,
    ANY_INTEL = OTHER_INTEL | SANDY_BRIDGE | BROADWELL | SKYLAKE_ON | ANY_ATOM,
    ANY_ZEN = ZEN1_2 | ZEN3 | ZEN4_5,
    ANY_AMD = OTHER_AMD | BULLDOZER | ANY_ZEN,
};

struct cpu_model {
    const char *name; /* NULL for a model that is not in the table. */
    struct core_type {
        enum core core;     /* 0 for another vendor's. */
        const char *libpfm; /* Its table in libpfm4, which may be too old to have it; or NULL. */
    } types[XEN_XCMISS_CORE_TYPES];
    unsigned type_count; /* 2 for a hybrid. */
};

struct cpu_model cpu_model_of(const struct xen_xcmiss_info *pmu);

/* Such as "Ice Lake server", or "an unknown Intel CPU (family 0x6, model 0xff)". Interned. */
const char *cpu_model_name(const struct xen_xcmiss_info *pmu);

/* "P-cores" or "E-cores" on a hybrid CPU, else "cores". */
const char *core_type_name(const struct xen_xcmiss_info *pmu, unsigned type);
