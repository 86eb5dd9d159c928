/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Bochs has no virtio, and a serial port costs a trap for each byte. So dom0 sends its results by
 * CPUID, with SEND_LEAF in EAX, a port's number in ECX, and a buffer and its size in RBX and RDX.
 */
#ifndef LAB_SEND_H
#define LAB_SEND_H

#define SEND_LEAF 0x4c414222
#define SEND_MAX 65536

#endif
