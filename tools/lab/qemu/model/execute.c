/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The hot path: what each block and each memory access does to the caches, the TLB and the branch
 * predictor. A line is named by the host address of the guest's RAM, which is as good as physical.
 */
#include "qemu/osdep.h"

#include "model.h"

#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"

#define XEN_CODE_PREFIX 0xffff82d0
#define NOINLINE __attribute__((noinline))

/* Cycles, on top of one for each instruction */
static const unsigned fill_cycles[] = {
    [FROM_L2] = 4, [FROM_LLC] = 20, [FROM_LOCAL] = 100, [FROM_REMOTE] = 200};
/* A prefetch hides the latency, but bandwidth still limits a stream. */
static const unsigned prefetch_cycles[] = {
    [FROM_L2] = 0, [FROM_LLC] = 2, [FROM_LOCAL] = 10, [FROM_REMOTE] = 20};
#define WALK_CYCLES 20
#define BRANCH_MISS_CYCLES 15

static inline void tally(LabCpu *cpu, Signal signal, uint64_t count)
{
    Tally *entry = &cpu->mode[signal];

    entry->count += count;
    if (signal == CYCLES)
        lab_clock_balance(env_cpu(cpu->env)) -= count;
    if (unlikely(entry->count >= entry->threshold))
        cpu->threshold_reached = true;
}

static inline void retire(LabCpu *cpu, uint32_t begun)
{
    uint32_t count = begun - cpu->retired;

    cpu->retired = begun;
    cpu->owner->instructions += count;
    tally(cpu, INSTRUCTIONS, count);
    tally(cpu, CYCLES, count);
}

void lab_retire_earlier(LabCpu *cpu)
{
    if (cpu->env->lab_begun > cpu->retired)
        retire(cpu, cpu->env->lab_begun - 1);
}

void lab_instruction_aborted(CPUX86State *env)
{
    if (env->lab_begun > env->lab->retired)
        env->lab_begun--;
}

/* Brings the line into L2 and the last level, and returns where it was found. */
static inline Source request_line(LabCpu *cpu, uint32_t line)
{
    if (private_set_touch(cpu->l2[line % CACHE_SETS], L2_WAYS, line))
        return FROM_L2;
    if (shared_cache_touch(cpu->llc, line))
        return FROM_LLC;
    if (line - cpu->first_local_line < cpu->local_lines)
        return FROM_LOCAL;
    return FROM_REMOTE;
}

static inline bool is_memory(Source source)
{
    return source == FROM_LOCAL || source == FROM_REMOTE;
}

/* Serves a first-level miss. `from_l2` is the first signal of its kind. */
static inline Source fill(LabCpu *cpu, uint32_t line, Signal from_l2)
{
    Source source = request_line(cpu, line);

    tally(cpu, from_l2 + source, 1);
    tally(cpu, CYCLES, fill_cycles[source]);
    return source;
}

static void prefetch_after(LabCpu *cpu, uint32_t demanded)
{
    uint32_t first;
    unsigned count = prefetcher_train(&cpu->prefetcher, demanded, &first);

    for (unsigned i = 0; i < count; i++) {
        Source source = request_line(cpu, first + i);

        tally(cpu, PREFETCHES_FROM_L2 + source, 1);
        tally(cpu, CYCLES, prefetch_cycles[source]);
        cpu->owner->data_misses += is_memory(source);
        cpu->owner->prefetch_misses += is_memory(source);
    }
}

static inline void fill_code(LabCpu *cpu, uint32_t line)
{
    Source source = fill(cpu, line, CODE_FROM_L2);

    cpu->owner->code_misses += is_memory(source);
}

static inline void fill_data(LabCpu *cpu, uint32_t line, bool store)
{
    Source source = fill(cpu, line, store ? STORES_FROM_L2 : LOADS_FROM_L2);

    cpu->owner->data_misses += is_memory(source);
    if (qatomic_read(&lab_prefetching))
        prefetch_after(cpu, line);
}

static NOINLINE void touch_code(LabCpu *cpu, uint32_t line)
{
    if (!private_set_touch(cpu->l1i[line % CACHE_SETS], L1_WAYS, line))
        fill_code(cpu, line);
    if (unlikely(cpu->threshold_reached))
        counters_update(cpu);
}

static inline void fetch(LabCpu *cpu, uint32_t line)
{
    if (cpu->l1i[line % CACHE_SETS][0] != line)
        touch_code(cpu, line);
}

static inline void touch_tlb(LabCpu *cpu, uint64_t address, bool store)
{
    uint64_t page = address >> TARGET_PAGE_BITS;

    if (unlikely(cpu->tlb_root != cpu->env->cr[3])) {
        cpu->tlb_root = cpu->env->cr[3];
        memset(cpu->tlb, 0xff, sizeof(cpu->tlb));
    }
    if (cpu->tlb[page % TLB_ENTRIES] != page) {
        cpu->tlb[page % TLB_ENTRIES] = page;
        tally(cpu, store ? STORE_WALKS : LOAD_WALKS, 1);
        tally(cpu, CYCLES, WALK_CYCLES);
    }
}

static NOINLINE void touch_data(LabCpu *cpu, uint64_t address, uint32_t line, bool store)
{
    touch_tlb(cpu, address, store);
    if (!private_set_touch(cpu->l1d[line % CACHE_SETS], L1_WAYS, line))
        fill_data(cpu, line, store);
    if (unlikely(cpu->threshold_reached))
        counters_update(cpu);
}

/* The access has just been made, so QEMU's TLB has its page, unless that is a device's. */
static inline void access_line(CPUX86State *env, uint64_t address, MemOpIdx access, bool store)
{
    const CPUTLBEntry *entry = tlb_entry(env, get_mmuidx(access), address);
    uint64_t page = store ? tlb_addr_write(entry) : entry->addr_read;
    uint32_t line = (address + entry->addend) >> LINE_BITS;

    if (env->lab->l1d[line % CACHE_SETS][0] != line && (page ^ address) >> TARGET_PAGE_BITS == 0 &&
        !(page & TLB_MMIO))
        touch_data(env->lab, address, line, store);
}

static NOINLINE void access_two_lines(CPUX86State *env, uint64_t address, MemOpIdx access,
                                      bool store)
{
    access_line(env, address, access, store);
    access_line(env, address + LINE_BYTES, access, store);
}

static inline unsigned access_bytes(MemOpIdx access)
{
    return memop_size(get_memop(access));
}

static inline void access_data(CPUX86State *env, uint64_t address, MemOpIdx access, bool store)
{
    if (unlikely(address % LINE_BYTES + access_bytes(access) > LINE_BYTES))
        access_two_lines(env, address, access, store);
    else
        access_line(env, address, access, store);
}

void helper_lab_load(CPUX86State *env, uint64_t address, uint32_t access)
{
    access_data(env, address, access, false);
}

void helper_lab_store(CPUX86State *env, uint64_t address, uint32_t access)
{
    access_data(env, address, access, true);
}

void lab_model_access(CPUX86State *env, uint64_t address, MemOpIdx access, bool store)
{
    if (env->lab->probe)
        probe_note_access(env->lab, address, access_bytes(access), store);
    access_data(env, address, access, store);
}

void helper_lab_probe_access(CPUX86State *env, uint64_t address, uint32_t access, uint32_t store)
{
    lab_model_access(env, address, access, store);
}

void helper_lab_fetch(CPUX86State *env, uint32_t line)
{
    fetch(env->lab, line);
}

/* Predicts that a block goes where it went the last time that it was reached the same way. */
static inline uint32_t *predicted_target(LabCpu *cpu)
{
    uint32_t path = cpu->branch_history ^ cpu->block_pc;

    return &cpu->branch_targets[path * 0x9e3779b1U >> (32 - PREDICTOR_BITS)];
}

static inline void resolve_branch(LabCpu *cpu, uint32_t target)
{
    uint32_t *predicted = predicted_target(cpu);

    cpu->branch_history = (cpu->branch_history ^ cpu->block_pc) << 11;
    tally(cpu, BRANCHES, 1);
    if (*predicted != target) {
        *predicted = target;
        tally(cpu, BRANCH_MISSES, 1);
        tally(cpu, CYCLES, BRANCH_MISS_CYCLES);
    }
}

static inline void end_block(CPUX86State *env, LabCpu *cpu)
{
    retire(cpu, env->lab_begun);
    env->lab_begun = cpu->retired = 0;
    if (env->lab_branched) {
        env->lab_branched = 0;
        resolve_branch(cpu, env->eip);
    }
}

static inline unsigned owner_of(uint64_t pc, unsigned mode)
{
    if (mode == MODE_USER && pc - REGION_BASE < REGIONS * REGION_BYTES)
        return (pc - REGION_BASE) / REGION_BYTES;
    if (mode & MODE_GUEST)
        return OWNER_HVM;
    return pc >> 32 == XEN_CODE_PREFIX ? OWNER_XEN : OWNER_OTHER;
}

void helper_lab_block(CPUX86State *env, uint32_t line)
{
    LabCpu *cpu = env->lab;
    unsigned mode = (env->hflags & HF_CPL_MASK ? MODE_USER : 0) |
                    (env->hflags & HF_GUEST_MASK ? MODE_GUEST : 0);

    end_block(env, cpu);
    /* If the last block overflowed a counter, take the interrupt before this one runs. */
    if (unlikely(cpu->threshold_reached) && counters_update(cpu))
        cpu_loop_exit_noexc(env_cpu(env));

    cpu->block_pc = env->eip;
    /* For the block's end, which would otherwise wait for the host's memory. */
    __builtin_prefetch(predicted_target(cpu));
    cpu->mode = cpu->tallies[mode];
    cpu->owner = &cpu->owners[owner_of(env->eip, mode)];
    fetch(cpu, line);
}

/* Delivering an interrupt is the kernel's work, not that of the code that it stops. */
void lab_interrupt(CPUX86State *env)
{
    LabCpu *cpu = env->lab;

    if (!(env->hflags & HF_LAB_MODEL_MASK))
        return;
    end_block(env, cpu);
    cpu->mode = cpu->tallies[env->hflags & HF_GUEST_MASK ? MODE_GUEST : 0];
    cpu->owner = &cpu->owners[OWNER_OTHER];
}

void lab_stall(unsigned cycles)
{
    CPUX86State *env = current_cpu->env_ptr;

    if (env->hflags & HF_LAB_MODEL_MASK)
        tally(env->lab, CYCLES, cycles);
    else
        lab_clock_balance(current_cpu) -= cycles;
}

void lab_pause(CPUX86State *env)
{
    lab_stall(lab_clock_pause(env_cpu(env)));
}
