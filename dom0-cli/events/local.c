/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/local.h"

#include <cpuid.h>
#include <glib.h>
#include <string.h>

#include "base/text.h"
#include "events/constraints.h"

/* All of an event select but its pin, interrupt, any-thread and enable bits. */
#define INTEL_SELECT_MASK UINT64_C(0xff87ffff)
#define AMD_SELECT_MASK UINT64_C(0xfff87ffff)

struct leaf {
    uint32_t eax, ebx, ecx, edx;
};

/* All zero if the CPU has no such leaf. */
static struct leaf cpuid(uint32_t number)
{
    struct leaf leaf = {0};

    __get_cpuid_count(number, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
    return leaf;
}

static uint64_t first_bits(unsigned count)
{
    return (UINT64_C(1) << MIN(count, 32)) - 1;
}

static void describe_intel(struct xen_xcmiss_info *pmu)
{
    struct leaf perfmon = cpuid(0xa);

    pmu->vendor = XEN_XCMISS_VENDOR_INTEL;
    if (cpuid(7).edx & 1U << 15)
        pmu->flags |= XEN_XCMISS_INFO_HYBRID;
    pmu->pmu_version = perfmon.eax & 0xff;
    if (!pmu->pmu_version)
        return;
    pmu->counters = first_bits(perfmon.eax >> 8 & 0xff);
    pmu->counter_bits = perfmon.eax >> 16 & 0xff;
    pmu->missing_events = perfmon.ebx | ~first_bits(perfmon.eax >> 24);
    if (pmu->pmu_version >= 2)
        pmu->counters |= first_bits(perfmon.edx & 0x1f) << XEN_XCMISS_FIXED_BASE;
}

/* CPUID says nothing of the four counters that older AMD CPUs have. */
static void describe_amd(struct xen_xcmiss_info *pmu)
{
    pmu->vendor = XEN_XCMISS_VENDOR_AMD;
    if (!(cpuid(0x80000001).ecx & 1U << 23))
        return;
    pmu->pmu_version = cpuid(0x80000022).eax & 1 ? 2 : 1;
    pmu->counters = first_bits(6);
    pmu->counter_bits = 48;
}

void local_cpu(struct xen_xcmiss_info *pmu)
{
    uint32_t vendor = cpuid(0).ebx, signature = cpuid(1).eax;
    uint32_t family = signature >> 8 & 0xf;

    *pmu = (struct xen_xcmiss_info){
        .family = family + (family == 0xf ? signature >> 20 & 0xff : 0),
        .model = (signature >> 4 & 0xf) | (family >= 6 ? signature >> 12 & 0xf0 : 0),
        .stepping = signature & 0xf,
    };
    for (unsigned part = 0; part < sizeof(pmu->brand) / sizeof(struct leaf); part++) {
        struct leaf text = cpuid(0x80000002 + part);

        memcpy(pmu->brand + part * sizeof(text), &text, sizeof(text));
    }
    if (vendor == signature_INTEL_ebx)
        describe_intel(pmu);
    else if (vendor == signature_AMD_ebx)
        describe_amd(pmu);
    pmu->select_mask = with_any_counters(pmu).select_mask;
}

struct xen_xcmiss_info with_any_counters(const struct xen_xcmiss_info *pmu)
{
    struct xen_xcmiss_info ideal = *pmu;

    ideal.counters = GENERAL_COUNTERS;
    ideal.firmware = ideal.watchdog = 0;
    ideal.select_mask = pmu->vendor == XEN_XCMISS_VENDOR_AMD ? AMD_SELECT_MASK : INTEL_SELECT_MASK;
    if (!pmu->counters)
        ideal.missing_events = 0;
    return ideal;
}

const char *cpu_brand(const struct xen_xcmiss_info *pmu)
{
    g_autofree char *brand = g_strndup(pmu->brand, sizeof(pmu->brand));
    g_autofree char *printable = text_printable(g_strstrip(brand));

    return g_intern_string(printable);
}
