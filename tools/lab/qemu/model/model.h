/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lab's PMU and cache model; docs/lab-model.md says what it does.
 *
 * translate.c inserts calls into translated code. execute.c runs the caches and predictors on them
 * and tallies signals. counters.c turns tallies into counter values when registers.c needs them,
 * or when an overflow is due. report.c and probe.c report to tests.
 *
 * A LabCpu is written by its own thread, or while all CPUs are stopped. Others may read its
 * tallies at any time, and its counters under `lock`.
 */
#ifndef LAB_MODEL_H
#define LAB_MODEL_H

#include "hw/qdev-core.h"
#include "qemu/lockable.h"
#include "qemu/units.h"

#include "cache.h"
#include "cores.h"
#include "hooks.h"
#include "prefetcher.h"

#define L1_BYTES (32 * KiB)
#define L2_BYTES (128 * KiB)
#define L1_WAYS WAYS_OF(L1_BYTES)
#define L2_WAYS WAYS_OF(L2_BYTES)
#define TLB_ENTRIES 512
#define PREDICTOR_BITS 14

#define COUNTER_BITS 48
#define COUNTER_MASK (BIT_ULL(COUNTER_BITS) - 1)
#define MAX_GENERAL 8
#define MAX_FIXED 4
#define COUNTERS (MAX_GENERAL + MAX_FIXED) /* the general ones come first */
#define GLOBAL_FIXED_SHIFT 32

#define SELECT_EVENT 0xf0000ffffULL
#define SELECT_USER BIT_ULL(16)
#define SELECT_KERNEL BIT_ULL(17)
#define SELECT_EDGE BIT_ULL(18)
#define SELECT_PIN BIT_ULL(19)
#define SELECT_INTERRUPT BIT_ULL(20)
#define SELECT_ANY_THREAD BIT_ULL(21)
#define SELECT_ENABLE BIT_ULL(22)
#define SELECT_INVERT BIT_ULL(23)
#define SELECT_GUEST_ONLY BIT_ULL(40)
#define SELECT_HOST_ONLY BIT_ULL(41)

/* Each fixed counter's four bits of FIXED_CTR_CTRL */
#define FIXED_KERNEL 1
#define FIXED_USER 2
#define FIXED_ANY_THREAD 4
#define FIXED_INTERRUPT 8

/* What a counter can filter by; the bits combine to an index. */
enum {
    MODE_USER = 1,
    MODE_GUEST = 2,
    MODES = 4
};

/* Whose code runs, told by its address. The first REGIONS owners are the bare PV guests. */
#define REGION_BASE 0x10000000
#define REGION_BYTES (16 * MiB)
enum {
    REGIONS = 32,
    OWNER_XEN = REGIONS,
    OWNER_HVM,
    OWNER_OTHER,
    OWNERS
};

typedef struct OwnerTally {
    uint64_t instructions;
    uint64_t data_misses, code_misses; /* of the last level */
    uint64_t prefetch_misses;          /* those of data_misses that were prefetches */
} OwnerTally;

typedef struct Tally {
    uint64_t count;
    uint64_t threshold; /* no counter overflows before the count gets here */
} Tally;

typedef struct Counter {
    uint64_t select; /* general counters only */
    uint64_t value;  /* as of the last update */
    /* What the control registers make of it */
    bool enabled, interrupts;
    uint32_t signals, modes;
    uint64_t event;
    uint64_t seen; /* the sum of its tallies at the last update */
    bool firmware; /* still as the firmware set it up */
    /* Totals for the report, which no write or reset changes */
    uint64_t increments, overflows;
    uint64_t increments_before_event;
} Counter;

typedef struct LabCpu {
    /* First, so that each set is aligned */
    uint32_t l1d[CACHE_SETS][L1_WAYS], l1i[CACHE_SETS][L1_WAYS], l2[CACHE_SETS][L2_WAYS];
    SharedCache *llc;
    Prefetcher prefetcher;
    uint32_t first_local_line; /* the memory of this CPU's node */
    uint64_t local_lines;

    /* The block being executed */
    Tally *mode;
    OwnerTally *owner;
    uint64_t block_pc;
    uint32_t retired; /* how many of env->lab_begun are in the tallies */
    bool threshold_reached;
    uint32_t branch_history;

    Tally tallies[MODES][SIGNALS];
    OwnerTally owners[OWNERS];
    uint64_t tlb_root, tlb[TLB_ENTRIES];
    uint32_t branch_targets[1 << PREDICTOR_BITS];

    QemuMutex lock;
    Counter counters[COUNTERS];
    uint64_t fixed_control, global_control, global_status;
    bool counting;
    GHashTable *event_increments; /* of counters that have since been reprogrammed */

    struct Probe *probe; /* NULL while it is off */
    const Core *core;
    CPUX86State *env;
} LabCpu;

/* Set with -global lab-model.NAME=VALUE. */
typedef struct LabSettings {
    DeviceState parent;
    char *cpu, *out;
    uint64_t llc_bytes;
    bool prefetch;
    bool firmware_counter, global_ctrl_clear, wrap, msr_fault, reads_zero, counts_nothing;
} LabSettings;

/* machine.c */
extern const LabSettings *lab_settings;
extern bool lab_prefetching; /* starts as the setting, and follows requests */
/* Chooses between plain and instrumented code. Call it only where a block ends. */
void lab_choose_code(LabCpu *cpu);
/* Under the model's clock, runs the model from now on, so that a miss takes time even uncounted. */
void lab_keep_modelling(CPUState *caller);

static inline LabCpu *lab_cpu(CPUState *state)
{
    return X86_CPU(state)->env.lab;
}

/* execute.c: tallies the instructions before the one being executed. */
void lab_retire_earlier(LabCpu *cpu);

/* counters.c */
void counters_reset(LabCpu *cpu);
/* The bits of the global control and status registers that have a counter. */
uint64_t counters_present(const Core *core);
/* Brings values, status and thresholds up to date. Returns whether it raised an interrupt. */
bool counters_update(LabCpu *cpu);
/* Follows a write to any register, which itself must follow an update. */
void counters_reprogram(LabCpu *cpu);
/* What the next update will add. */
uint64_t counter_pending(const LabCpu *cpu, const Counter *counter);

/* report.c */
void report_init(void);
void report_sum_owners(OwnerTally sums[OWNERS]);
void report_print_owners(GString *text, const OwnerTally owners[OWNERS]);
void report_add_to_event(GHashTable *events, uint64_t event, uint64_t increments);
void report_write_file(const char *stem, const char *suffix, const GString *text);

/* probe.c: starting and stopping return 0 or a lab_request_error. */
int probe_start(CPUState *caller);
int probe_stop(CPUState *caller, const char *stem);
void probe_note_access(LabCpu *cpu, uint64_t address, unsigned bytes, bool store);
void probe_note_msr(LabCpu *cpu, uint32_t msr, bool write);

#endif
