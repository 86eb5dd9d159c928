/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which cores a CPU model has, since the meaning of an event select depends on the core. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <xcmiss.h>

/* One bit each, so that a table row can name several. Cores with equal events share one. */
enum core {
    OTHER_INTEL = 1 << 0,
    SANDY_BRIDGE = 1 << 1,
    IVY_BRIDGE = 1 << 2,
    HASWELL = 1 << 3,
    BROADWELL = 1 << 4,
    SKYLAKE = 1 << 5,
    ICE_LAKE = 1 << 6, /* Client parts, with Tiger and Rocket Lake. */
    ICE_LAKE_SERVER = 1 << 7,
    GOLDEN_COVE = 1 << 8, /* With Raptor and Redwood Cove. */
    LION_COVE = 1 << 9,   /* With Cougar Cove. */
    GOLDMONT = 1 << 10,
    GRACEMONT = 1 << 11, /* With Tremont. */
    CRESTMONT = 1 << 12, /* With Skymont. */
    DARKMONT = 1 << 13,

    OTHER_AMD = 1 << 14,
    BULLDOZER = 1 << 15,
    ZEN1_2 = 1 << 16,
    ZEN3 = 1 << 17,
    ZEN4 = 1 << 18,
    ZEN5_6 = 1 << 19,

    BEFORE_SKYLAKE = SANDY_BRIDGE | IVY_BRIDGE | HASWELL | BROADWELL,
    ICE_LAKES = ICE_LAKE | ICE_LAKE_SERVER,
    COVES = GOLDEN_COVE | LION_COVE,
    SKYLAKE_ON = SKYLAKE | ICE_LAKES | COVES,
    HASWELL_ON = HASWELL | BROADWELL | SKYLAKE_ON,
    TREMONT_ON = GRACEMONT | CRESTMONT | DARKMONT,
    ANY_ATOM = GOLDMONT | TREMONT_ON,
    ANY_INTEL = OTHER_INTEL | BEFORE_SKYLAKE | SKYLAKE_ON | ANY_ATOM,
    ZEN4_ON = ZEN4 | ZEN5_6,
    ANY_ZEN = ZEN1_2 | ZEN3 | ZEN4_ON,
    ANY_AMD = OTHER_AMD | BULLDOZER | ANY_ZEN,
};

struct cpu_model {
    const char *name; /* NULL for a model that is not in the table. */
    struct core_type {
        enum core core;     /* 0 for another vendor's. */
        const char *libpfm; /* Its table in libpfm4, which may be too old to have it; or NULL. */
    } types[XEN_XCMISS_CORE_TYPES];
    unsigned type_count; /* 2 for a hybrid. */
    bool has_nodes;      /* Its events tell local memory from remote. */
};

struct cpu_model cpu_model_of(const struct xen_xcmiss_info *pmu);

/* Such as "Ice Lake server", or "an unknown Intel CPU (family 0x6, model 0xff)". Interned. */
const char *cpu_model_name(const struct xen_xcmiss_info *pmu);

/* "P-cores" or "E-cores" on a hybrid CPU, else "cores". */
const char *core_type_name(const struct xen_xcmiss_info *pmu, unsigned type);
