/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The portable table agrees with libpfm4, which others wrote, wherever both have the event. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail

#include "base/fail.h"
#include "events/libpfm.h"
#include "events/models.h"
#include "events/portable.h"
#include "events/resolve.h"
#include "support/cpus.h"

#define BIG_INTEL "skl skx clx icl icx spr"
#define ZEN1 "amd64_fam17h_zen1"
#define ZEN2 "amd64_fam17h_zen2"
#define ZEN3_ONLY "amd64_fam19h_zen3"
#define ZEN4_ONLY "amd64_fam19h_zen4"
#define ZENS ZEN1 " " ZEN2 " " ZEN3_ONLY " " ZEN4_ONLY

#define REFILLS "DATA_CACHE_REFILLS_FROM_SYSTEM"
#define ANY_FILLS "ANY_DATA_CACHE_FILLS_FROM_SYSTEM"
#define DEMAND_FILLS "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM"
#define ZEN2_FAR ":LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_CACHE:LS_MABRESP_RMT_DRAM"
#define ZEN3_FAR ":EXT_CACHE_LCL:EXT_CACHE_RMT:MEM_IO_LCL:MEM_IO_RMT"
#define ZEN4_FAR ":NEAR_CACHE_NEAR_FAR:FAR_CACHE_NEAR_FAR:DRAM_IO_NEAR:DRAM_IO_FAR:ALT_MEM_NEAR_FAR"

static const struct twin {
    const char *portable, *tables, *vendor;
} twins[] = {
    {"cycles", BIG_INTEL " glm tmt hsw bdw", "UNHALTED_CORE_CYCLES"},
    {"instructions", BIG_INTEL " glm tmt hsw bdw", "INSTRUCTIONS_RETIRED"},
    {"llc-references", "skl skx clx spr glm tmt hsw bdw", "LONGEST_LAT_CACHE:REFERENCE"},
    {"llc-references", "icl icx", "LONGEST_LAT_CACHE:REFERENCES"},
    {"llc-misses", BIG_INTEL " glm tmt hsw bdw", "LONGEST_LAT_CACHE:MISS"},
    {"llc-loads", BIG_INTEL, "MEM_LOAD_RETIRED:L2_MISS"},
    {"llc-loads", "tmt", "MEM_LOAD_UOPS_RETIRED:L2_MISS"},
    {"llc-load-misses", BIG_INTEL, "MEM_LOAD_RETIRED:L3_MISS"},
    {"l2-misses", "hsw bdw skl skx clx", "L2_RQSTS:MISS"},
    {"l2-misses", "icx", "L2_LINES_IN:ALL"},
    {"l1d-misses", BIG_INTEL " hsw bdw", "L1D:REPLACEMENT"},
    {"l1d-misses", "glm tmt", "MEM_LOAD_UOPS_RETIRED:L1_MISS"},
    {"l1i-misses", BIG_INTEL " hsw bdw", "L2_RQSTS:ALL_CODE_RD"},
    {"l1i-misses", "glm tmt", "ICACHE:MISSES"},
    {"dtlb-misses", BIG_INTEL " hsw bdw", "DTLB_LOAD_MISSES:WALK_COMPLETED"},
    {"branches", BIG_INTEL " glm tmt", "BR_INST_RETIRED:ALL_BRANCHES"},
    {"branch-misses", BIG_INTEL " glm tmt", "BR_MISP_RETIRED:ALL_BRANCHES"},
    {"llc-loads", "bdw", "MEM_LOAD_UOPS_RETIRED:L2_MISS"},
    {"llc-load-misses", "bdw", "MEM_LOAD_UOPS_RETIRED:L3_MISS"},
    {"local-dram-loads", "skx clx icx spr", "MEM_LOAD_L3_MISS_RETIRED:LOCAL_DRAM"},
    {"remote-dram-loads", "skx clx icx spr", "MEM_LOAD_L3_MISS_RETIRED:REMOTE_DRAM"},
    {"local-dram-loads", "bdw_ep", "MEM_LOAD_UOPS_L3_MISS_RETIRED:LOCAL_DRAM"},
    {"remote-dram-loads", "bdw_ep", "MEM_LOAD_UOPS_L3_MISS_RETIRED:REMOTE_DRAM"},
    {"llc-stores", BIG_INTEL " hsw bdw", "L2_RQSTS:RFO_MISS"},
    {"l1d-loads", BIG_INTEL, "MEM_INST_RETIRED:ALL_LOADS"},
    {"l1d-stores", BIG_INTEL, "MEM_INST_RETIRED:ALL_STORES"},
    {"dtlb-store-misses", BIG_INTEL " hsw bdw", "DTLB_STORE_MISSES:WALK_COMPLETED"},
    {"itlb-misses", BIG_INTEL " hsw bdw", "ITLB_MISSES:WALK_COMPLETED"},

    {"local-dram-loads", ZEN4_ONLY, DEMAND_FILLS ":DRAM_IO_NEAR"},
    {"remote-dram-loads", ZEN4_ONLY, DEMAND_FILLS ":DRAM_IO_FAR"},
    {"l1d-loads", ZENS, "LS_DISPATCH:LD_DISPATCH"},
    {"cycles", ZENS, "CYCLES_NOT_IN_HALT"},
    {"instructions", ZENS, "RETIRED_INSTRUCTIONS"},
    {"llc-references", ZEN2, REFILLS ZEN2_FAR ":LS_MABRESP_LCL_CACHE"},
    {"llc-references", ZEN3_ONLY, ANY_FILLS ZEN3_FAR ":INT_CACHE"},
    {"llc-references", ZEN4_ONLY, ANY_FILLS ZEN4_FAR ":LOCAL_CCX"},
    {"llc-misses", ZEN2, REFILLS ZEN2_FAR},
    {"llc-misses", ZEN3_ONLY, ANY_FILLS ZEN3_FAR},
    {"llc-misses", ZEN4_ONLY, ANY_FILLS ZEN4_FAR},
    {"llc-loads", ZEN3_ONLY, DEMAND_FILLS ZEN3_FAR ":INT_CACHE"},
    {"llc-loads", ZEN4_ONLY, DEMAND_FILLS ZEN4_FAR ":LOCAL_CCX"},
    {"llc-load-misses", ZEN3_ONLY, DEMAND_FILLS ZEN3_FAR},
    {"llc-load-misses", ZEN4_ONLY, DEMAND_FILLS ZEN4_FAR},
    {"l2-misses", ZENS, "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C:IC_FILL_MISS"},
    {"l1d-misses", ZEN2, REFILLS ZEN2_FAR ":LS_MABRESP_LCL_CACHE:MABRESP_LCL_L2"},
    {"l1d-misses", ZEN3_ONLY, ANY_FILLS ZEN3_FAR ":INT_CACHE:LCL_L2"},
    {"l1d-misses", ZEN4_ONLY, ANY_FILLS ZEN4_FAR ":LOCAL_CCX:LCL_L2"},
    {"l1i-misses", ZENS, "REQUESTS_TO_L2_GROUP1:CACHEABLE_IC_READ"},
    {"dtlb-misses", ZENS,
     "L1_DTLB_MISS:TLB_RELOAD_4K_L2_MISS:TLB_RELOAD_COALESCED_PAGE_MISS:TLB_RELOAD_2M_L2_MISS"
     ":TLB_RELOAD_1G_L2_MISS"},
    {"branches", ZENS, "RETIRED_BRANCH_INSTRUCTIONS"},
    {"branch-misses", ZENS, "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED"},
};

/* The nth of all CPUs, known or not. Returns false past the last. */
static bool nth_cpu(unsigned n, struct xen_xcmiss_info *pmu)
{
    static const unsigned families[] = {0x15, 0x17, 0x19, 0x1a};
    unsigned model = n % 256, kind = n / 256;

    if (kind >= 3 + G_N_ELEMENTS(families))
        return false;
    *pmu = kind < 2    ? intel_cpu(model, 8)
           : kind == 2 ? hybrid_cpu(model)
                       : amd_cpu(families[kind - 3], model);
    pmu->stepping = kind == 1 ? 7 : 0;
    return true;
}

static void compare_twins(const struct twin *twin, const char *table)
{
    struct xen_xcmiss_info pmu;
    struct event ours;
    struct vendor_event theirs;

    for (unsigned n = 0; nth_cpu(n, &pmu); n++) {
        if (g_strcmp0(cpu_model_of(&pmu).types[0].libpfm, table))
            continue;
        if (event_resolve(twin->portable, &pmu, &ours))
            assert_string_equal(failure_message(), twin->portable);
        if (libpfm_find(table, twin->vendor, &theirs, NULL) != 1)
            assert_string_equal(table, twin->vendor);
        assert_int_equal(ours.select[XEN_XCMISS_CORE_MAIN] & ~SELECT_RINGS, theirs.code);
        return;
    }
    assert_string_equal(table, "the table of some CPU");
}

static void portable_codes_equal_those_of_libpfm4(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(twins); i++) {
        g_auto(GStrv) tables = g_strsplit(twins[i].tables, " ", -1);

        for (char **table = tables; *table; table++)
            compare_twins(&twins[i], *table);
    }
}

static void every_table_that_we_name_exists(void **state G_GNUC_UNUSED)
{
    static const char *const after_4_13[] = {"adl_glc", "adl_grt", "gnr", "amd64_fam1ah_zen5",
                                             NULL};
    struct xen_xcmiss_info pmu;

    for (unsigned n = 0; nth_cpu(n, &pmu); n++) {
        const char *table = cpu_model_of(&pmu).types[0].libpfm;
        struct vendor_event event;

        if (!table || g_strv_contains(after_4_13, table))
            continue;
        if (!libpfm_find(table,
                         pmu.vendor == XEN_XCMISS_VENDOR_AMD ? "RETIRED_INSTRUCTIONS"
                                                             : "UNHALTED_CORE_CYCLES",
                         &event, NULL))
            assert_string_equal(table, "a table of libpfm4");
    }
}

/* A constraint that forbade a portable event, or a name that led to another, would show here. */
static void every_portable_code_can_be_counted_and_keeps_its_meaning(void **state G_GNUC_UNUSED)
{
    struct xen_xcmiss_info pmu;

    for (unsigned n = 0; nth_cpu(n, &pmu); n++) {
        struct cpu_model model = cpu_model_of(&pmu);

        pmu.select_mask = UINT64_MAX;
        for (const struct portable_event *portable = portable_events; portable->name; portable++) {
            struct event event;
            bool known = portable_encoding(portable, &model, 0) &&
                         portable_encoding(portable, &model, model.type_count - 1);

            assert_int_equal(event_resolve(portable->name, &pmu, &event), known ? 0 : -1);
            if (known)
                assert_string_equal(event.portable, portable->name);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(portable_codes_equal_those_of_libpfm4),
        cmocka_unit_test(every_table_that_we_name_exists),
        cmocka_unit_test(every_portable_code_can_be_counted_and_keeps_its_meaning),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
