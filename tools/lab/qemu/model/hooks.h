/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls that hooks.patch adds to QEMU. */
#ifndef LAB_HOOKS_H
#define LAB_HOOKS_H

#include "cpu.h"
#include "exec/memopidx.h"

#include "clock.h"

/*
 * Spare bits of hflags, which is part of a translated block's key. Plain and instrumented code
 * are cached side by side, so a CPU switches between them at once and with no flush.
 */
#define HF_LAB_MODEL_MASK (1 << 29)
#define HF_LAB_PROBE_MASK (1 << 30)

struct DisasContextBase;
struct TCGTemp;

/* machine.c */
void lab_cpu_power_on(CPUX86State *env);
void lab_cpu_init(CPUX86State *env);

/* cpuid.c: amends QEMU's answer for the leaf in the CPU's EAX and ECX. */
void lab_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx);

/* registers.c and report.c: true means that the instruction is done. `ra` is for faults. */
bool lab_rdmsr(CPUX86State *env, uintptr_t ra);
bool lab_wrmsr(CPUX86State *env, uintptr_t ra);
void lab_rdpmc(CPUX86State *env, uintptr_t ra);
bool lab_request(CPUX86State *env, uintptr_t ra);

/* translate.c */
void lab_gen_instruction(const struct DisasContextBase *block);
void lab_gen_not_retired(void);
void lab_gen_branch(void);
void lab_gen_before_access(struct TCGTemp *address);
void lab_gen_after_access(MemOpIdx access, bool store);

/* execute.c */
void lab_instruction_aborted(CPUX86State *env);
void lab_interrupt(CPUX86State *env);
void lab_pause(CPUX86State *env);
void lab_model_access(CPUX86State *env, uint64_t address, MemOpIdx access, bool store);

/* For instructions that QEMU carries out in C. */
static inline void lab_helper_access(CPUX86State *env, uint64_t address, MemOpIdx access,
                                     bool store)
{
    if (env->hflags & HF_LAB_MODEL_MASK)
        lab_model_access(env, address, access, store);
}

#endif
