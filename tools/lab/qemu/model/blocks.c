/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "qemu/osdep.h"

#include "blocks.h"

TranslationBlock *lab_blocks[LAB_BLOCK_SLOTS];

void lab_blocks_clear(void)
{
    memset(lab_blocks, 0, sizeof(lab_blocks));
}
