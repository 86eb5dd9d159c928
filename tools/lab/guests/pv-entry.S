/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <xen/elfnote.h>

#include "entry.h"

XEN_NOTE(XEN_ELFNOTE_XEN_VERSION, .asciz "xen-3.0")
XEN_NOTE(XEN_ELFNOTE_LOADER, .asciz "generic")
XEN_NOTE(XEN_ELFNOTE_VIRT_BASE, .quad image_base)
XEN_NOTE(XEN_ELFNOTE_PADDR_OFFSET, .quad image_base)
XEN_NOTE(XEN_ELFNOTE_ENTRY, .quad _start)

    .text
    .globl _start, hypercall
_start:
    mov $stacks + STACK_SIZE, %esp
    mov %rsi, %rdi
    call boot

    .type hypercall, @function
hypercall:
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    syscall
    ret
    .size hypercall, . - hypercall
