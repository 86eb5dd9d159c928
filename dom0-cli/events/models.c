/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Model numbers follow Intel's perfmon map and Linux's AMD generations. */
#include "events/models.h"

#include <glib.h>
#include <string.h>

/* Intel's servers whose tables have events for local and for remote memory. */
static const uint8_t intel_with_nodes[] = {0x3f, 0x4f, 0x56, 0x55, 0x6a,
                                           0x6c, 0x8f, 0xcf, 0xad, 0xae};

static const struct intel_model {
    const char *name;
    uint8_t models[6];
    struct core_type types[XEN_XCMISS_CORE_TYPES];
} intel_models[] = {
    {"Sandy Bridge", {0x2a}, {{SANDY_BRIDGE, "snb"}}},
    {"Sandy Bridge server", {0x2d}, {{SANDY_BRIDGE, "snb_ep"}}},
    {"Ivy Bridge", {0x3a}, {{IVY_BRIDGE, "ivb"}}},
    {"Ivy Bridge server", {0x3e}, {{IVY_BRIDGE, "ivb_ep"}}},
    {"Haswell", {0x3c, 0x45, 0x46}, {{HASWELL, "hsw"}}},
    {"Haswell server", {0x3f}, {{HASWELL, "hsw_ep"}}},
    {"Broadwell", {0x3d, 0x47}, {{BROADWELL, "bdw"}}},
    {"Broadwell server", {0x4f, 0x56}, {{BROADWELL, "bdw_ep"}}},
    {"Skylake to Comet Lake", {0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}, {{SKYLAKE, "skl"}}},
    {"Skylake server", {0x55}, {{SKYLAKE, "skx"}}},
    {"Ice Lake", {0x7d, 0x7e}, {{ICE_LAKE, "icl"}}},
    {"Tiger Lake", {0x8c, 0x8d}, {{ICE_LAKE, "icl"}}},
    {"Rocket Lake", {0xa7}, {{ICE_LAKE, "icl"}}},
    {"Ice Lake server", {0x6a, 0x6c}, {{ICE_LAKE_SERVER, "icx"}}},
    {"Sapphire Rapids", {0x8f}, {{GOLDEN_COVE, "spr"}}},
    {"Emerald Rapids", {0xcf}, {{GOLDEN_COVE, "spr"}}},
    {"Granite Rapids", {0xad, 0xae}, {{GOLDEN_COVE, "gnr"}}},
    {"Alder Lake", {0x97, 0x9a}, {{GOLDEN_COVE, "adl_glc"}, {GRACEMONT, "adl_grt"}}},
    {"Raptor Lake", {0xb7, 0xba, 0xbf}, {{GOLDEN_COVE, "adl_glc"}, {GRACEMONT, "adl_grt"}}},
    {"Meteor Lake", {0xaa, 0xac, 0xb5}, {{GOLDEN_COVE, NULL}, {CRESTMONT, NULL}}},
    {"Lunar Lake", {0xbd}, {{LION_COVE, NULL}, {CRESTMONT, NULL}}},
    {"Arrow Lake", {0xc5, 0xc6}, {{LION_COVE, NULL}, {CRESTMONT, NULL}}},
    {"Panther Lake", {0xcc, 0xd5, 0xe5}, {{LION_COVE, NULL}, {DARKMONT, NULL}}},
    {"Goldmont", {0x5c, 0x5f}, {{GOLDMONT, "glm"}}},
    {"Goldmont Plus", {0x7a}, {{GOLDMONT, NULL}}},
    {"Tremont", {0x86, 0x96, 0x9c}, {{GRACEMONT, "tmt"}}},
    {"Alder Lake-N", {0xbe}, {{GRACEMONT, "adl_grt"}}},
    {"Sierra Forest", {0xaf}, {{CRESTMONT, NULL}}},
    {"Grand Ridge", {0xb6}, {{CRESTMONT, NULL}}},
    {"Clearwater Forest", {0xdd}, {{DARKMONT, NULL}}},
};

static const struct amd_model {
    const char *name;
    uint8_t family;
    struct {
        uint8_t first, last;
    } models[4];
    struct core_type type;
} amd_models[] = {
    {"Bulldozer family", 0x15, {{0x00, 0xff}}, {BULLDOZER, "amd64_fam15h_interlagos"}},
    {"Zen 1", 0x17, {{0x00, 0x2f}, {0x50, 0x5f}}, {ZEN1_2, "amd64_fam17h_zen1"}},
    {"Zen 2",
     0x17,
     {{0x30, 0x4f}, {0x60, 0x7f}, {0x90, 0x91}, {0xa0, 0xaf}},
     {ZEN1_2, "amd64_fam17h_zen2"}},
    {"Zen 3", 0x19, {{0x00, 0x0f}, {0x20, 0x5f}}, {ZEN3, "amd64_fam19h_zen3"}},
    {"Zen 4", 0x19, {{0x10, 0x1f}, {0x60, 0xaf}}, {ZEN4, "amd64_fam19h_zen4"}},
    {"Zen 5",
     0x1a,
     {{0x00, 0x2f}, {0x40, 0x4f}, {0x60, 0x7f}, {0xd0, 0xd7}},
     {ZEN5_6, "amd64_fam1ah_zen5"}},
    {"Zen 6", 0x1a, {{0x50, 0x5f}, {0x80, 0xaf}, {0xc0, 0xcf}, {0xd8, 0xef}}, {ZEN5_6, NULL}},
};

static const struct intel_model *find_intel(const struct xen_xcmiss_info *pmu)
{
    static const struct intel_model cascade_lake = {"Cascade Lake", {0x55}, {{SKYLAKE, "clx"}}};

    if (pmu->family != 6 || !pmu->model)
        return NULL;
    if (pmu->model == cascade_lake.models[0] && pmu->stepping >= 5)
        return &cascade_lake;
    for (size_t i = 0; i < G_N_ELEMENTS(intel_models); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(intel_models->models); j++)
            if (intel_models[i].models[j] == pmu->model)
                return &intel_models[i];
    return NULL;
}

static struct cpu_model intel_model_of(const struct xen_xcmiss_info *pmu)
{
    const struct intel_model *known = find_intel(pmu);
    struct cpu_model model = {
        .name = known ? known->name : NULL,
        .type_count = pmu->flags & XEN_XCMISS_INFO_HYBRID ? 2 : 1,
        .has_nodes = known && memchr(intel_with_nodes, (int)pmu->model, sizeof(intel_with_nodes)),
    };

    for (unsigned type = 0; type < model.type_count; type++)
        model.types[type] = known && known->types[type].core
                                ? known->types[type]
                                : (struct core_type){OTHER_INTEL, NULL};
    return model;
}

static struct cpu_model amd_model_of(const struct xen_xcmiss_info *pmu)
{
    for (size_t i = 0; i < G_N_ELEMENTS(amd_models); i++) {
        const struct amd_model *known = &amd_models[i];

        for (size_t j = 0; j < G_N_ELEMENTS(known->models) && known->models[j].last; j++)
            if (pmu->family == known->family && pmu->model >= known->models[j].first &&
                pmu->model <= known->models[j].last)
                return (struct cpu_model){known->name, {known->type}, 1, true};
    }
    return (struct cpu_model){NULL, {{OTHER_AMD, NULL}}, 1, false};
}

struct cpu_model cpu_model_of(const struct xen_xcmiss_info *pmu)
{
    if (pmu->vendor == XEN_XCMISS_VENDOR_INTEL)
        return intel_model_of(pmu);
    if (pmu->vendor == XEN_XCMISS_VENDOR_AMD)
        return amd_model_of(pmu);
    return (struct cpu_model){.type_count = 1};
}

const char *cpu_model_name(const struct xen_xcmiss_info *pmu)
{
    static const char *const vendors[] = {
        "", [XEN_XCMISS_VENDOR_INTEL] = "Intel ", [XEN_XCMISS_VENDOR_AMD] = "AMD "};
    const char *name = cpu_model_of(pmu).name;

    if (name)
        return name;

    g_autofree char *unknown = g_strdup_printf(
        "an unknown %sCPU (family 0x%x, model 0x%x)",
        pmu->vendor < G_N_ELEMENTS(vendors) ? vendors[pmu->vendor] : "", pmu->family, pmu->model);

    return g_intern_string(unknown);
}

const char *core_type_name(const struct xen_xcmiss_info *pmu, unsigned type)
{
    if (!(pmu->flags & XEN_XCMISS_INFO_HYBRID))
        return "cores";
    return type == XEN_XCMISS_CORE_ATOM ? "E-cores" : "P-cores";
}
