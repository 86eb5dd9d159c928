/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Version 2 of Intel's architectural PMU, with two events: instructions, and cycles, of which an
 * instruction takes one. Other events count nothing.
 *
 * Bochs runs instructions in traces, which end at every jump and change of ring. The counters
 * catch up when a trace begins, so an overflow's interrupt is up to a trace late.
 */
#include "bochs.h"

#include "cpu/cpu.h"

#include "cpu/apic.h"
#include "lab.h"

/* hooks.patch puts the same numbers into CPUID. */
#define GENERAL 4
#define FIXED 2
#define COUNT_MASK ((1ULL << 48) - 1)

#define MSR_PMC0 0xc1
#define MSR_PERFEVTSEL0 0x186
#define MSR_FIXED_CTR0 0x309
#define MSR_PERF_CAPABILITIES 0x345
#define MSR_FIXED_CTR_CTRL 0x38d
#define MSR_GLOBAL_STATUS 0x38e
#define MSR_GLOBAL_CTRL 0x38f
#define MSR_GLOBAL_OVF_CTRL 0x390
#define MSR_A_PMC0 0x4c1

#define FULL_WIDTH_WRITES (1 << 13)
#define RDPMC_FIXED (1U << 30)
#define LVT_MASKED (1 << 16)

#define EVENT_CYCLES 0x003c
#define EVENT_INSTRUCTIONS 0x00c0
#define SELECT_EVENT 0xffff
#define SELECT_USR (1 << 16)
#define SELECT_OS (1 << 17)
#define SELECT_INT (1 << 20)
#define SELECT_ENABLE (1 << 22)

/* A fixed counter's four bits of MSR_FIXED_CTR_CTRL. */
#define FIXED_OS 1
#define FIXED_USR 2
#define FIXED_INT 8

#define GENERAL_BITS ((1ULL << GENERAL) - 1)
#define FIXED_BITS (((1ULL << FIXED) - 1) << 32)

static struct pmu {
    Bit64u counts[GENERAL + FIXED];
    Bit64u selects[GENERAL];
    Bit64u fixed_control;
    Bit64u global_control = GENERAL_BITS;
    Bit64u global_status;

    Bit64u caught_up;     /* The CPU's instructions that the counts include. */
    bool user;            /* The ring of the instructions since then. */
    Bit64u next_overflow; /* No counter overflows before this instruction. */
} pmus[BX_MAX_SMP_THREADS_SUPPORTED];

static Bit64u global_bit(unsigned counter)
{
    return 1ULL << (counter < GENERAL ? counter : 32 + counter - GENERAL);
}

static unsigned fixed_control(const struct pmu *pmu, unsigned counter)
{
    return pmu->fixed_control >> 4 * (counter - GENERAL);
}

static bool is_counting(const struct pmu *pmu, unsigned counter)
{
    if (!(pmu->global_control & global_bit(counter)))
        return false;
    if (counter >= GENERAL)
        return fixed_control(pmu, counter) & (pmu->user ? FIXED_USR : FIXED_OS);

    Bit64u select = pmu->selects[counter];
    Bit64u event = select & SELECT_EVENT;

    return (select & SELECT_ENABLE) && (select & (pmu->user ? SELECT_USR : SELECT_OS)) &&
           (event == EVENT_INSTRUCTIONS || event == EVENT_CYCLES);
}

static bool interrupts(const struct pmu *pmu, unsigned counter)
{
    if (counter >= GENERAL)
        return fixed_control(pmu, counter) & FIXED_INT;
    return pmu->selects[counter] & SELECT_INT;
}

/* Intel masks the interrupt on delivering it. */
static void interrupt(BX_CPU_C *cpu)
{
    Bit32u entry = cpu->lapic->read_aligned(BX_LAPIC_LVT_PERFMON);

    if (entry & LVT_MASKED)
        return;
    cpu->lapic->set_lvt_entry(BX_LAPIC_LVT_PERFMON, entry | LVT_MASKED);
    cpu->lapic->deliver(entry & 0xff, entry >> 8 & 7, APIC_EDGE_TRIGGERED);
}

static struct pmu *catch_up(BX_CPU_C *cpu)
{
    struct pmu *pmu = &pmus[cpu->which_cpu()];

    for (unsigned counter = 0; counter < GENERAL + FIXED; counter++) {
        if (!is_counting(pmu, counter))
            continue;
        pmu->counts[counter] += cpu->get_icount() - pmu->caught_up;
        if (pmu->counts[counter] <= COUNT_MASK)
            continue;
        pmu->counts[counter] &= COUNT_MASK;
        pmu->global_status |= global_bit(counter);
        if (interrupts(pmu, counter))
            interrupt(cpu);
    }
    pmu->caught_up = cpu->get_icount();
    /* The caller may change a register, so the next trace works this out again. */
    pmu->next_overflow = 0;
    return pmu;
}

void lab_pmu_begin_trace(BX_CPU_C *cpu)
{
    struct pmu *pmu = &pmus[cpu->which_cpu()];
    bool user = cpu->get_cpl() != 0;
    Bit64u highest = 0;

    if (user == pmu->user && cpu->get_icount() < pmu->next_overflow)
        return;
    catch_up(cpu);
    pmu->user = user;
    for (Bit64u count : pmu->counts)
        highest = BX_MAX(highest, count);
    pmu->next_overflow = pmu->caught_up + COUNT_MASK + 1 - highest;
}

Bit64u lab_pmu_rdpmc(BX_CPU_C *cpu, Bit32u index)
{
    if (index < GENERAL)
        return catch_up(cpu)->counts[index];
    if (index - RDPMC_FIXED >= FIXED)
        cpu->exception(BX_GP_EXCEPTION, 0);
    return catch_up(cpu)->counts[GENERAL + index - RDPMC_FIXED];
}

/* The register behind an MSR, and the bits that a write may set. */
static Bit64u *find_register(struct pmu *pmu, Bit32u msr, Bit64u *writable)
{
    *writable = COUNT_MASK;
    if (msr - MSR_PMC0 < GENERAL)
        return &pmu->counts[msr - MSR_PMC0];
    if (msr - MSR_A_PMC0 < GENERAL)
        return &pmu->counts[msr - MSR_A_PMC0];
    if (msr - MSR_FIXED_CTR0 < FIXED)
        return &pmu->counts[GENERAL + msr - MSR_FIXED_CTR0];
    if (msr - MSR_PERFEVTSEL0 < GENERAL) {
        *writable = 0xffffffff;
        return &pmu->selects[msr - MSR_PERFEVTSEL0];
    }
    if (msr == MSR_FIXED_CTR_CTRL) {
        *writable = (1 << 4 * FIXED) - 1;
        return &pmu->fixed_control;
    }
    if (msr == MSR_GLOBAL_CTRL) {
        *writable = GENERAL_BITS | FIXED_BITS;
        return &pmu->global_control;
    }
    return NULL;
}

bool lab_pmu_rdmsr(BX_CPU_C *cpu, Bit32u msr, Bit64u *value)
{
    struct pmu *pmu = catch_up(cpu);
    Bit64u writable;
    const Bit64u *found = find_register(pmu, msr, &writable);

    if (found)
        *value = *found;
    else if (msr == MSR_GLOBAL_STATUS)
        *value = pmu->global_status;
    else if (msr == MSR_GLOBAL_OVF_CTRL)
        *value = 0;
    else if (msr == MSR_PERF_CAPABILITIES)
        *value = FULL_WIDTH_WRITES;
    else
        return false;
    return true;
}

bool lab_pmu_wrmsr(BX_CPU_C *cpu, Bit32u msr, Bit64u value)
{
    struct pmu *pmu = catch_up(cpu);
    Bit64u writable;
    Bit64u *found = find_register(pmu, msr, &writable);

    if (msr == MSR_GLOBAL_OVF_CTRL) {
        pmu->global_status &= ~value;
        return true;
    }
    /* The old MSRs take a signed 32-bit value. */
    if (msr - MSR_PMC0 < GENERAL)
        value = (Bit64s)(Bit32s)value & COUNT_MASK;
    if (!found)
        return false;
    if (value & ~writable)
        cpu->exception(BX_GP_EXCEPTION, 0);
    *found = value;
    return true;
}
