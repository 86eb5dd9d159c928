/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the assembly and the C of a bare guest agree on. */
#pragma once

#define MAX_VCPUS 8
#define STACK_SIZE 4096

/* clang-format off */
#define XEN_NOTE(type, ...)                 \
    .pushsection .note.Xen, "a", @note;     \
    .balign 4;                              \
    .long 4, 2f - 1f, type;                 \
    .asciz "Xen";                           \
1:  __VA_ARGS__;                            \
2:  .balign 4;                              \
    .popsection
/* clang-format on */
