/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The way from software in the lab to the model's ground truth: CPUID with DOOR_LEAF in EAX, a
 * request in ECX, and a buffer and its size in RBX and RDX. It works in any ring and any guest.
 * RAX comes back as the length of the reply, or as a door_error.
 */
#ifndef LAB_DOOR_H
#define LAB_DOOR_H

#define DOOR_LEAF 0x4c414221
#define DOOR_SIGNATURE 0x21424f4c /* comes back in ECX */
#define DOOR_NAME_MAX 64

enum door_request {
    DOOR_READ,        /* fills the buffer with "key value" lines */
    DOOR_PROBE_START, /* takes no buffer */
    DOOR_PROBE_STOP,  /* the buffer holds the stem of the files to write */
};

enum door_error {
    DOOR_BAD_REQUEST = -1,
    DOOR_BUFFER_TOO_SMALL = -2,
    DOOR_BAD_NAME = -3,
    DOOR_PROBE_IS_ON = -4,
    DOOR_PROBE_IS_OFF = -5,
    DOOR_NO_FOLDER = -6,
};

#endif
