/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PV guest starts with its first 4 MiB mapped at image_base. The image and Xen's boot data fill
 * less than TABLES_OFFSET of that; the buffer is the memory after it.
 */
#include "guest.h"

#include <xen/vcpu.h>

#define MAPPED_PAGES 1024
#define TABLES_OFFSET (5 << 19)
#define BUFFER_ADDRESS (1UL << 30)
#define ENTRIES 512
#define READ_ONLY 0x25 /* present, user, accessed */
#define WRITABLE 0x67  /* and writable, dirty */

extern char image_base[];
static const start_info_t *info;
static char console_page[PAGE_SIZE] PAGE_ALIGNED;

static uint64_t frame_address(size_t page)
{
    return ((const uint64_t *)info->mfn_list)[page] * PAGE_SIZE;
}

static uint64_t machine_address(const void *page)
{
    return frame_address(((uintptr_t)page - (uintptr_t)image_base) / PAGE_SIZE);
}

static long map_page(const void *page, uint64_t entry)
{
    return hypercall(__HYPERVISOR_update_va_mapping, (unsigned long)page, entry, UVMF_INVLPG, 0);
}

/* Returns the entry that points to it. Xen takes only a read-only page as a page table. */
static uint64_t make_table(const uint64_t *table)
{
    must_succeed(map_page(table, machine_address(table) | READ_ONLY),
                 "write-protecting a page table");
    return machine_address(table) | WRITABLE;
}

void *map_buffer(size_t size)
{
    size_t pages = (size + PAGE_SIZE - 1) / PAGE_SIZE;
    uint64_t *level2 = (uint64_t *)((uintptr_t)image_base + TABLES_OFFSET);

    must_succeed(MAPPED_PAGES + pages > info->nr_pages, "fitting the buffer into memory");
    for (size_t table = 0; table < ENTRIES; table++) {
        uint64_t *level1 = level2 + (1 + table) * ENTRIES;

        level2[table] = 0;
        if (table * ENTRIES >= pages)
            continue;
        for (size_t i = 0, page = table * ENTRIES; i < ENTRIES; i++, page++)
            level1[i] = page < pages ? frame_address(MAPPED_PAGES + page) | WRITABLE : 0;
        level2[table] = make_table(level1);
    }

    uint64_t level3 = *(const uint64_t *)info->pt_base & 0x000ffffffffff000;
    struct mmu_update update = {level3 + BUFFER_ADDRESS / (1 << 30) * 8, make_table(level2)};

    must_succeed(hypercall(__HYPERVISOR_mmu_update, (unsigned long)&update, 1, 0, DOMID_SELF),
                 "mapping the buffer");
    return (void *)BUFFER_ADDRESS;
}

long prepare_vcpu(unsigned int id)
{
    static struct vcpu_guest_context context = {
        .flags = VGCF_in_kernel,
        .user_regs = {.cs = FLAT_KERNEL_CS, .ss = FLAT_KERNEL_SS},
    };

    context.user_regs.rip = (uintptr_t)vcpu_main;
    context.user_regs.rsp = (uintptr_t)stacks[id] + STACK_SIZE - 8;
    context.user_regs.rdi = id;
    context.ctrlreg[3] = machine_address((const void *)info->pt_base);
    return hypercall(__HYPERVISOR_vcpu_op, VCPUOP_initialise, id, (unsigned long)&context, 0);
}

void set_fault_handlers(void (*invalid_opcode)(void), void (*protection)(void))
{
    struct trap_info traps[] = {
        {6, 0, FLAT_KERNEL_CS, (uintptr_t)invalid_opcode},
        {13, 0, FLAT_KERNEL_CS, (uintptr_t)protection},
        {0},
    };

    must_succeed(hypercall(__HYPERVISOR_set_trap_table, (unsigned long)traps, 0, 0, 0),
                 "setting the trap table");
}

void map_shared_page(void)
{
    map_page(&shared_page, info->shared_info | WRITABLE);
}

void boot(const void *start_info)
{
    info = start_info;
    map_shared_page();
    map_page(console_page, info->console.domU.mfn * PAGE_SIZE | WRITABLE);
    console_init(console_page, info->console.domU.evtchn);
    guest_main((const char *)info->cmd_line);
}
