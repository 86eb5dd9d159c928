/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the 32-bit PVH entry to long mode, with the first 4 GiB mapped one to one. */
#include <xen/elfnote.h>

#include "entry.h"

#define CR0_PAGING 0x80000011
#define CR4_PAE 0x20
#define MSR_EFER 0xc0000080
#define EFER_LME 0x100
#define INTEL_VENDOR_EBX 0x756e6547 /* "Genu" */
#define TABLE 0x23      /* present, writable, accessed */
#define LARGE_PAGE 0xe3 /* and dirty, 2 MiB */

XEN_NOTE(XEN_ELFNOTE_PHYS32_ENTRY, .long _start)

    .text
    .globl _start, hypercall
    .code32
_start:
    lgdt gdt_pointer
    mov $CR4_PAE, %eax
    mov %eax, %cr4
    mov $level4, %eax
    mov %eax, %cr3
    mov $MSR_EFER, %ecx
    mov $EFER_LME, %eax
    xor %edx, %edx
    wrmsr
    mov $CR0_PAGING, %eax
    mov %eax, %cr0
    ljmp $8, $1f
    .code64
1:  mov $stacks + STACK_SIZE, %esp
    mov %ebx, %edi
    xor %eax, %eax
    cpuid
    cmp $INTEL_VENDOR_EBX, %ebx
    sete is_intel(%rip)
    call boot

    .type hypercall, @function
hypercall:
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    cmpb $0, is_intel(%rip)
    jne 1f
    vmmcall
    ret
1:  vmcall
    ret
    .size hypercall, . - hypercall

    .data
    .balign 4096
level4:
    .quad level3 + TABLE
    .balign 4096
level3:
    .irp gigabyte, 0, 1, 2, 3
    .quad level2 + \gigabyte * 4096 + TABLE
    .endr
    .balign 4096
level2:
    address = 0
    .rept 4 * 512
    .quad address + LARGE_PAGE
    address = address + 0x200000
    .endr

gdt:
    .quad 0, 0x00af9b000000ffff
gdt_pointer:
    .word gdt_pointer - gdt - 1
    .long gdt

/* The hypercall instruction differs between the vendors. */
is_intel:
    .byte 0
