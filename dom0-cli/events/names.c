/* SPDX-License-Identifier: GPL-2.0-or-later */
/* As in portable.c, name a core in a row only after looking the event up in its vendor's table. */
#include "events/names.h"

#define SKYLAKE_TO_ICE_LAKE (SKYLAKE | ICE_LAKES)
#define WELLS (HASWELL | BROADWELL)
#define OLDER_WALKS (WELLS | SKYLAKE_TO_ICE_LAKE | TREMONT_ON)

static const struct name {
    const char *name;
    unsigned cores;
    uint64_t code;
} names[] = {
    /* Intel gives fixed counters pseudo-codes. These have the code of the same event. */
    {"INST_RETIRED.ANY", ANY_INTEL, 0x00c0},
    {"CPU_CLK_UNHALTED.THREAD", ANY_INTEL, 0x003c},
    {"CPU_CLK_UNHALTED.CORE", ANY_INTEL, 0x003c},
    {"CPU_CLK_UNHALTED.REF_TSC", COVES | TREMONT_ON, 0x013c},

    {"INST_RETIRED.ANY_P", ANY_INTEL, 0x00c0},
    {"CPU_CLK_UNHALTED.THREAD_P", ANY_INTEL, 0x003c},
    {"CPU_CLK_UNHALTED.CORE_P", ANY_INTEL, 0x003c},
    {"CPU_CLK_UNHALTED.REF_TSC_P", COVES | TREMONT_ON, 0x013c},
    {"LONGEST_LAT_CACHE.REFERENCE", ANY_INTEL, 0x4f2e},
    {"LONGEST_LAT_CACHE.MISS", ANY_INTEL, 0x412e},
    {"BR_INST_RETIRED.ALL_BRANCHES", ANY_INTEL, 0x00c4},
    {"BR_MISP_RETIRED.ALL_BRANCHES", ANY_INTEL, 0x00c5},
    {"L2_RQSTS.MISS", HASWELL_ON & ~ICE_LAKE_SERVER, 0x3f24},
    {"L2_RQSTS.RFO_MISS", HASWELL_ON, 0x2224},
    {"L2_RQSTS.ALL_CODE_RD", HASWELL_ON, 0xe424},
    {"L2_REQUEST.MISS", COVES, 0x3f24},
    {"L2_REQUEST.MISS", GRACEMONT | CRESTMONT, 0x0124},
    {"L2_LINES_IN.ALL", SKYLAKE_TO_ICE_LAKE, 0x1ff1},
    {"L1D.REPLACEMENT", HASWELL_ON & ~LION_COVE, 0x0151},
    {"L1D.L1_REPLACEMENT", LION_COVE, 0x0451},
    {"ICACHE.ACCESSES", ANY_ATOM, 0x0380},
    {"ICACHE.MISSES", ANY_ATOM, 0x0280},
    {"DTLB_LOAD_MISSES.WALK_COMPLETED", OLDER_WALKS, 0x0e08},
    {"DTLB_LOAD_MISSES.WALK_COMPLETED", COVES, 0x0e12},
    {"DTLB_STORE_MISSES.WALK_COMPLETED", OLDER_WALKS, 0x0e49},
    {"DTLB_STORE_MISSES.WALK_COMPLETED", COVES, 0x0e13},
    {"ITLB_MISSES.WALK_COMPLETED", OLDER_WALKS, 0x0e85},
    {"ITLB_MISSES.WALK_COMPLETED", COVES, 0x0e11},
    {"MEM_INST_RETIRED.ALL_LOADS", SKYLAKE_ON, 0x81d0},
    {"MEM_INST_RETIRED.ALL_STORES", SKYLAKE_ON, 0x82d0},
    {"MEM_UOPS_RETIRED.ALL_LOADS", ANY_ATOM, 0x81d0},
    {"MEM_UOPS_RETIRED.ALL_STORES", ANY_ATOM, 0x82d0},
    {"MEM_LOAD_RETIRED.L2_MISS", SKYLAKE_ON, 0x10d1},
    {"MEM_LOAD_RETIRED.L3_MISS", SKYLAKE_ON, 0x20d1},
    {"MEM_LOAD_UOPS_RETIRED.L1_MISS", GOLDMONT | GRACEMONT, 0x08d1},
    {"MEM_LOAD_UOPS_RETIRED.L1_MISS", CRESTMONT | DARKMONT, 0x40d1},
    {"MEM_LOAD_UOPS_RETIRED.L2_MISS", GOLDMONT | GRACEMONT, 0x10d1},
    {"MEM_LOAD_UOPS_RETIRED.L2_MISS", CRESTMONT | DARKMONT, 0x80d1},
    {"MEM_LOAD_UOPS_RETIRED.DRAM_HIT", GOLDMONT | GRACEMONT, 0x80d1},
    {"MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM", ICE_LAKE_SERVER | GOLDEN_COVE, 0x01d3},
    {"MEM_LOAD_L3_MISS_RETIRED.REMOTE_DRAM", ICE_LAKE_SERVER | GOLDEN_COVE, 0x02d3},

    {"ls_not_halted_cyc", ANY_ZEN, 0x0076},
    {"ex_ret_instr", ANY_ZEN, 0x00c0},
    {"ex_ret_brn", ANY_ZEN, 0x00c2},
    {"ex_ret_brn_misp", ANY_ZEN, 0x00c3},
    {"l2_cache_req_stat.ic_dc_miss_in_l2", ANY_ZEN, 0x0964},
    {"l2_request_g1.cacheable_ic_read", ANY_ZEN, 0x1060},
    {"l2_pf_miss_l2_hit_l3", ZEN1_2 | ZEN3, 0xff71},
    {"l2_pf_miss_l2_hit_l3.all", ZEN4, 0xff71},
    {"l2_pf_miss_l2_l3", ZEN1_2 | ZEN3, 0xff72},
    {"l2_pf_miss_l2_l3.all", ZEN4, 0xff72},
    {"l2_fill_rsp_src.all", ZEN5_6, 0x10000de65},
    {"ls_l1_d_tlb_miss.all", ANY_ZEN, 0xff45},
    {"bp_l1_tlb_miss_l2_tlb_miss.all", ZEN4_ON, 0x0f85},
    {"ls_dmnd_fills_from_sys.mem_io_local", ZEN3, 0x0843},
    {"ls_dmnd_fills_from_sys.mem_io_remote", ZEN3, 0x4043},
    {"ls_dmnd_fills_from_sys.dram_io_near", ZEN4_ON, 0x0843},
    {"ls_dmnd_fills_from_sys.dram_io_far", ZEN4_ON, 0x4043},
    {"ls_any_fills_from_sys.dram_io_all", ZEN4_ON, 0x4844},
    {"ls_any_fills_from_sys.all", ZEN4_ON, 0xff44},

    /* libpfm4 4.13 gives these another code than Intel's tables do. */
    {"ARITH.IDIV_ACTIVE", GOLDEN_COVE, 0x10008b0},
    {"ARITH.INT_DIVIDER_ACTIVE", GOLDEN_COVE, 0x10008b0},
    {"CPU_CLK_UNHALTED.REF", GOLDMONT, 0x013c},
    {"INT_MISC.UNKNOWN_BRANCH_CYCLES", GOLDEN_COVE, 0x40ad},
    {"L2_RQSTS.CODE_RD_HIT", WELLS, 0xc424},
    {"L2_RQSTS.DEMAND_DATA_RD_HIT", WELLS, 0xc124},
    {"L2_RQSTS.L2_PF_HIT", WELLS, 0xd024},
    {"L2_RQSTS.L2_PF_MISS", WELLS, 0x3024},
    {"L2_RQSTS.RFO_HIT", WELLS, 0xc224},
    {"MEM_LOAD_MISC_RETIRED.UC", ICE_LAKES, 0x04d4},
    {"MEM_TRANS_RETIRED.STORE_SAMPLE", GOLDEN_COVE, 0x02cd},
    {"MOVE_ELIMINATION.INT_ELIMINATED", IVY_BRIDGE, 0x0158},
    {"MOVE_ELIMINATION.INT_NOT_ELIMINATED", IVY_BRIDGE, 0x0458},
    {"TOPDOWN.BACKEND_BOUND_SLOTS", ICE_LAKES | GOLDEN_COVE, 0x02a4},
    {"TOPDOWN.BAD_SPEC_SLOTS", GOLDEN_COVE, 0x04a4},
    {"TOPDOWN.BR_MISPREDICT_SLOTS", GOLDEN_COVE, 0x08a4},
    {"TOPDOWN.MEMORY_BOUND_SLOTS", GOLDEN_COVE, 0x10a4},
    {"UOPS_RETIRED.MS", GOLDEN_COVE, 0x04c2},
    {"UOPS_RETIRED.STALL_CYCLES", SKYLAKE, 0x18002c2},
    {"UOPS_RETIRED.TOTAL_CYCLES", SKYLAKE, 0x108002c2},
    {"UOPS_RETIRED.TOTAL_CYCLES", WELLS, 0x108001c2},

    /* libpfm4's own names, whose code there is that of another event than they describe. */
    {"CYCLE_ACTIVITY.CYCLES_LDM_PENDING", SKYLAKE, 0x100010a3},
    {"L2_RQSTS.DEMAND_RFO_HIT", WELLS, 0xc224},
    {"L3_LAT_CACHE.MISS", SANDY_BRIDGE, 0x412e},
    {"L3_LAT_CACHE.REFERENCE", SANDY_BRIDGE, 0x4f2e},
    {"LAST_LEVEL_CACHE_MISSES", SANDY_BRIDGE, 0x412e},
    {"LAST_LEVEL_CACHE_REFERENCES", SANDY_BRIDGE, 0x4f2e},
    {"BRANCH_INSTRUCTIONS_RETIRED", SANDY_BRIDGE, 0x00c4},
    {"MISPREDICTED_BRANCH_RETIRED", SANDY_BRIDGE, 0x00c5},
};

static struct vendor_event event_of(const struct name *row)
{
    return (struct vendor_event){
        .name = row->name, .source = "xcmiss", .code = row->code, .counters = UINT64_MAX};
}

bool names_find(unsigned cores, const char *name, struct vendor_event *event)
{
    g_autofree char *dotted = g_strdelimit(g_strdup(name), ":", '.');

    for (const struct name *row = names; row < names + G_N_ELEMENTS(names); row++) {
        if (row->cores & cores && !g_ascii_strcasecmp(row->name, dotted)) {
            *event = event_of(row);
            return true;
        }
    }
    return false;
}

void names_add_events(enum core core, GTree *events)
{
    for (const struct name *row = names; row < names + G_N_ELEMENTS(names); row++) {
        struct vendor_event event = event_of(row);

        if (row->cores & core)
            vendor_tree_add(events, &event);
    }
}
