/* SPDX-License-Identifier: GPL-2.0-or-later */
ENTRY(_start)

SECTIONS
{
    . = image_base;
    .text : { *(.text .text.*) }
    .note : { *(.note.Xen) }
    .note.gnu.build-id : { *(.note.gnu.build-id) }
    .rodata : { *(.rodata .rodata.*) }
    .data : { *(.data .data.*) }
    .bss : { *(.bss .bss.*) }
    /DISCARD/ : { *(.comment .note.gnu.property) }
}
