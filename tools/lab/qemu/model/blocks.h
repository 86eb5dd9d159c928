/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds translated blocks faster. QEMU empties its own cache of them at each write to CR3, which a
 * PV guest causes twice in every system call. This one checks a block's physical address instead.
 */
#ifndef LAB_BLOCKS_H
#define LAB_BLOCKS_H

#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"

#define LAB_BLOCK_BITS 16
#define LAB_BLOCK_SLOTS (1 << LAB_BLOCK_BITS)

/* Shared by all CPUs. A block that is no longer valid stays here, but its cflags match nothing. */
extern TranslationBlock *lab_blocks[LAB_BLOCK_SLOTS];

/* For when QEMU discards all translated code. No CPU may be running. */
void lab_blocks_clear(void);

/* The blocks of a page get neighbouring slots, which keeps them in the host's cache. */
static inline TranslationBlock **lab_block_slot(target_ulong pc, uint32_t flags)
{
    uint32_t page = (pc >> TARGET_PAGE_BITS) ^ flags;
    uint32_t first = page * 0x9e3779b1U >> (32 - LAB_BLOCK_BITS);

    return &lab_blocks[(first + pc / 8) % LAB_BLOCK_SLOTS];
}

/* As get_page_addr_code(), and may fault like it. Outside RAM, no block has the result. */
static inline tb_page_addr_t lab_code_address(CPUX86State *env, target_ulong pc)
{
    int mmu = cpu_mmu_index(env, true);
    uintptr_t index = tlb_index(env, mmu, pc);

    if (env_tlb(env)->f[mmu].table[index].addr_code != (pc & TARGET_PAGE_MASK))
        return get_page_addr_code(env, pc);
    return env_tlb(env)->d[mmu].fulltlb[index].xlat_section + pc;
}

/* Returns NULL to leave the search to QEMU. */
static inline TranslationBlock *lab_block_find(CPUX86State *env, target_ulong pc,
                                               target_ulong cs_base, uint32_t flags,
                                               uint32_t cflags)
{
    TranslationBlock *block = qatomic_rcu_read(lab_block_slot(pc, flags));

    if (!block || tb_pc(block) != pc || block->cs_base != cs_base || block->flags != flags ||
        tb_cflags(block) != cflags)
        return NULL;
    return tb_page_addr0(block) == lab_code_address(env, pc) ? block : NULL;
}

/* Only the first page is checked, so a block that runs on into another is left out. */
static inline void lab_block_remember(TranslationBlock *block)
{
    if (tb_page_addr1(block) == -1)
        qatomic_rcu_set(lab_block_slot(tb_pc(block), block->flags), block);
}

#endif
