/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How software in the lab calls the model: CPUID with REQUEST_LEAF in EAX, the type of request in
 * ECX, and a buffer and its size in RBX and RDX. It works in any ring and any guest.
 * RAX comes back as the length of the reply, or as a lab_request_error.
 */
#ifndef LAB_REQUEST_H
#define LAB_REQUEST_H

#define REQUEST_LEAF 0x4c414221
#define REQUEST_SIGNATURE 0x21424f4c /* comes back in ECX */
#define REQUEST_NAME_MAX 64

enum lab_request_type {
    REQUEST_READ,        /* fills the buffer with "key value" lines */
    REQUEST_PROBE_START, /* takes no buffer */
    REQUEST_PROBE_STOP,  /* the buffer holds the stem of the files to write */
    REQUEST_PREFETCH_ON,
    REQUEST_PREFETCH_OFF,
    REQUEST_BOOTED, /* takes no buffer */
};

enum lab_request_error {
    REQUEST_INVALID = -1,
    REQUEST_BUFFER_TOO_SMALL = -2,
    REQUEST_BAD_NAME = -3,
    REQUEST_PROBE_IS_ON = -4,
    REQUEST_PROBE_IS_OFF = -5,
    REQUEST_NO_FOLDER = -6,
};

#endif
