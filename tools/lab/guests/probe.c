/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tries both ways in which a guest might read the host's counters, and prints the outcome. */
#include "guest.h"

#include <xen/sysctl.h>

#define FIXED (1U << 30)

static void *recovery[5];
static const char *volatile fault;

static void on_invalid_opcode(void)
{
    fault = "UD";
    __builtin_longjmp(recovery, 1);
}

static void on_protection_fault(void)
{
    fault = "GP";
    __builtin_longjmp(recovery, 1);
}

static __attribute__((noinline)) void try_rdpmc(uint32_t index)
{
    /* A result of 0 must have been written, not left over. */
    uint64_t low = ~0UL, high = ~0UL;

    print_number("rdpmc index=", index);
    if (__builtin_setjmp(recovery)) {
        print(" fault=");
        print(fault);
    } else {
        __asm__ volatile("rdpmc" : "+a"(low), "+d"(high) : "c"(index) : "memory");
        print_number(" value=", high << 32 | low);
    }
    print("\n");
}

void probe_rdpmc(void)
{
    static const uint32_t indexes[] = {
        0, 1, 2, 3, 4, 5, 6, 7, FIXED, FIXED | 1, FIXED | 2, 64, 0x1234, FIXED | 99, ~0U,
    };

    set_fault_handlers(on_invalid_opcode, on_protection_fault);
    for (size_t i = 0; i < sizeof(indexes) / sizeof(*indexes); i++)
        try_rdpmc(indexes[i]);
}

void probe_sysctl(uint32_t op)
{
    static struct xen_sysctl request = {.interface_version = XEN_SYSCTL_INTERFACE_VERSION};

    request.cmd = op;
    print_number("sysctl op=", op);
    print_number(" result=", hypercall(__HYPERVISOR_sysctl, (unsigned long)&request, 0, 0, 0));
    print("\n");
}
