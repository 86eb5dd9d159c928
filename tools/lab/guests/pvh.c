/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A PVH guest has all its memory mapped one to one, so the buffer only needs an address. */
#include "guest.h"

#include <xen/arch-x86/hvm/start_info.h>
#include <xen/hvm/hvm_op.h>
#include <xen/hvm/hvm_vcpu.h>
#include <xen/hvm/params.h>
#include <xen/memory.h>
#include <xen/vcpu.h>

#define BUFFER_ADDRESS (4UL << 20)
#define EFER_LONG_MODE 0x500

void *map_buffer(size_t size)
{
    domid_t self = DOMID_SELF;
    long pages =
        hypercall(__HYPERVISOR_memory_op, XENMEM_current_reservation, (unsigned long)&self, 0, 0);

    must_succeed(BUFFER_ADDRESS + size > (size_t)pages * PAGE_SIZE,
                 "fitting the buffer into memory");
    return (void *)BUFFER_ADDRESS;
}

long prepare_vcpu(unsigned int id)
{
    static struct vcpu_hvm_context context = {.mode = VCPU_HVM_MODE_64B};
    struct vcpu_hvm_x86_64 *regs = &context.cpu_regs.x86_64;

    __asm__("mov %%cr0, %0; mov %%cr3, %1; mov %%cr4, %2"
            : "=r"(regs->cr0), "=r"(regs->cr3), "=r"(regs->cr4));
    regs->efer = EFER_LONG_MODE;
    regs->rip = (uintptr_t)vcpu_main;
    regs->rsp = (uintptr_t)stacks[id] + STACK_SIZE - 8;
    regs->rdi = id;
    return hypercall(__HYPERVISOR_vcpu_op, VCPUOP_initialise, id, (unsigned long)&context, 0);
}

/* A 64-bit interrupt gate to code below 4 GiB. */
static uint64_t gate(void (*handler)(void))
{
    uint64_t address = (uintptr_t)handler;

    return (address >> 16) << 48 | 0x8e00UL << 32 | 8 << 16 | (address & 0xffff);
}

void set_fault_handlers(void (*invalid_opcode)(void), void (*protection)(void))
{
    static uint64_t idt[14][2];
    struct __attribute__((packed)) {
        uint16_t limit;
        void *base;
    } pointer = {sizeof(idt) - 1, idt};

    idt[6][0] = gate(invalid_opcode);
    idt[13][0] = gate(protection);
    __asm__ volatile("lidt %0" : : "m"(pointer) : "memory");
}

static uint64_t parameter(uint32_t index)
{
    struct xen_hvm_param param = {.domid = DOMID_SELF, .index = index};

    hypercall(__HYPERVISOR_hvm_op, HVMOP_get_param, (unsigned long)&param, 0, 0);
    return param.value;
}

void map_shared_page(void)
{
    struct xen_add_to_physmap shared = {
        .domid = DOMID_SELF,
        .space = XENMAPSPACE_shared_info,
        .gpfn = (uintptr_t)&shared_page / PAGE_SIZE,
    };

    must_succeed(
        hypercall(__HYPERVISOR_memory_op, XENMEM_add_to_physmap, (unsigned long)&shared, 0, 0),
        "mapping the shared page");
}

void boot(const void *start_info)
{
    const struct hvm_start_info *info = start_info;

    console_init((void *)(parameter(HVM_PARAM_CONSOLE_PFN) * PAGE_SIZE),
                 parameter(HVM_PARAM_CONSOLE_EVTCHN));
    map_shared_page();
    guest_main((const char *)info->cmdline_paddr);
}
