/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Inserts the model's calls into translated code. An instruction costs one store, of its position
 * in the block; the next block's call tallies how far execution got, so faults need no other care.
 */
#include "qemu/osdep.h"

#include "model.h"

#include "exec/exec-all.h"
#include "exec/translator.h"
#include "tcg/tcg-op.h"

/* The block that this thread is translating */
static __thread struct {
    bool modelled, probed;
    unsigned position; /* of the current instruction, from 1 */
    uint32_t code_line;
    TCGv_i64 address; /* of the current access, which a load may overwrite */
} current;

static void gen_set_begun(unsigned count)
{
    tcg_gen_st_i32(tcg_constant_i32(count), cpu_env, offsetof(CPUX86State, lab_begun));
}

void lab_gen_instruction(const DisasContextBase *block)
{
    uint32_t flags = block->tb->flags;
    uint32_t offset = block->pc_next - block->pc_first;
    uint32_t line = ((uintptr_t)block->host_addr[0] + offset) >> LINE_BITS;

    lab_clock_gen_instruction(block);
    current.modelled = flags & HF_LAB_MODEL_MASK;
    if (!current.modelled)
        return;
    current.probed = flags & HF_LAB_PROBE_MASK && !(flags & (HF_CPL_MASK | HF_GUEST_MASK));
    current.position = block->num_insns;

    if (current.position == 1)
        gen_helper_lab_block(cpu_env, tcg_constant_i32(line));
    else if (line != current.code_line)
        gen_helper_lab_fetch(cpu_env, tcg_constant_i32(line));
    current.code_line = line;
    gen_set_begun(current.position);
    if (current.probed)
        gen_helper_lab_probe_instruction(cpu_env, tcg_constant_i32(offset));
}

/* The instruction faults, or is a REP that goes round again. */
void lab_gen_not_retired(void)
{
    if (current.modelled)
        gen_set_begun(current.position - 1);
}

void lab_gen_branch(void)
{
    if (current.modelled)
        tcg_gen_st_i32(tcg_constant_i32(1), cpu_env, offsetof(CPUX86State, lab_branched));
}

void lab_gen_before_access(TCGTemp *address)
{
    if (!current.modelled)
        return;
    current.address = tcg_temp_new_i64();
    tcg_gen_mov_i64(current.address, temp_tcgv_i64(address));
}

void lab_gen_after_access(MemOpIdx access, bool store)
{
    TCGv_i32 operand;

    if (!current.modelled)
        return;
    operand = tcg_constant_i32(access);
    if (current.probed)
        gen_helper_lab_probe_access(cpu_env, current.address, operand, tcg_constant_i32(store));
    else if (store)
        gen_helper_lab_store(cpu_env, current.address, operand);
    else
        gen_helper_lab_load(cpu_env, current.address, operand);
    tcg_temp_free_i64(current.address);
}
