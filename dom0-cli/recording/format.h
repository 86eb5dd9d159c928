/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The constants of docs/recording-format.md. The limits bound what a file can make us allocate. */
#pragma once

#include <stdint.h>

#define RECORDING_MAGIC "\x89XCM\r\n\x1a\n"

enum {
    MAGIC_SIZE = 8,
    FILE_HEADER_SIZE = MAGIC_SIZE + 4,
    FORMAT_VERSION = 2,

    MAX_FRAME_CONTENT = 32 << 20,
    MAX_CHUNK_JSON = 8 << 20,
    MAX_CHUNK_SLICES = 1 << 22,
    MAX_CHUNK_VCPUS = 1 << 17,
    MAX_CHUNK_BUCKETS = 1 << 22,
    MAX_BATCH_SLICES = 8000,
    MAX_RECORDED_CPUS = 1 << 14,
    MAX_RECORDED_DOMAINS = 1 << 20,
    MAX_RECORDED_NAME_BYTES = 64 << 20,
};

/* A chunk's frames. In version 1 the tables follow the head in its frame. */
enum {
    HEAD_FRAME,
    TABLES_FRAME,
    FIRST_BATCH_FRAME
};

/* About 146 years. */
#define MAX_RECORDED_NS (UINT64_C(1) << 62)

/* Why a recording ended, as its last chunk says. */
#define ENDED_AS_ASKED "done"
#define ENDED_AT_MAX_SIZE "max-size"
#define ENDED_BY_ERROR "error"
