/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A Multiboot loader with nothing to load: Bochs has put the files into memory, which is much
 * faster than reading them through its BIOS. machine.sh defines the upper-case symbols.
 */
    .set MULTIBOOT_MAGIC, 0x2badb002
    .set HAS_COMMAND_LINE_AND_MODULES, 1 << 2 | 1 << 3
    .set CR0_PROTECTED, 1

    .code16
    .section .floppy, "ax"
    cli
    ljmp $0, $1f
1:  lgdtl %cs:gdt_pointer
    mov %cr0, %eax
    or $CR0_PROTECTED, %eax
    mov %eax, %cr0
    ljmpl $8, $1f

    .code32
1:  mov $16, %eax
    .irp segment, ds, es, fs, gs, ss
    mov %eax, %\segment
    .endr
    mov $MULTIBOOT_MAGIC, %eax
    mov $information, %ebx
    mov $XEN_ENTRY, %ecx
    jmp *%ecx

gdt:
    .quad 0, 0x00cf9b000000ffff, 0x00cf93000000ffff
gdt_pointer:
    .word gdt_pointer - gdt - 1
    .long gdt

    .org 510
    .word 0xaa55

/* Xen asks the BIOS for the memory map itself. */
    .section .information, "a"
information:
    .long HAS_COMMAND_LINE_AND_MODULES, 0, 0, 0, xen_line, 2, modules
    .fill 32, 4, 0
modules:
    .long KERNEL_START, KERNEL_END, linux_line, 0
    .long INITRD_START, INITRD_END, 0, 0
xen_line:
    .incbin "xen-line"
    .byte 0
linux_line:
    .incbin "linux-line"
    .byte 0
