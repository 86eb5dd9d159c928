/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test's load: a pointer chase and a stream, whose cost in each event is known. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What one step executes. In a chase, one of its branches goes either way at random. */
enum {
    CHASE_INSTRUCTIONS = 64,
    CHASE_BRANCHES = 2,
};

enum chase_kind {
    CHASE_MEMORY, /* Every step loads a line that no cache holds. */
    CHASE_CACHED, /* As many steps, round a few lines that stay in L1. */
    CHASE_STREAM, /* As many steps, through adjacent lines that no cache holds. */
    CHASE_KINDS,
};

struct chase {
    void *buffer;
    size_t size;
    uint64_t steps;
};

/* `llc_bytes` is 0 if unknown. */
int chase_init(struct chase *chase, uint64_t llc_bytes);
void chase_free(struct chase *chase);

/* Call before each run, and before starting to count it. */
void chase_prepare(const struct chase *chase, enum chase_kind kind);
void chase_run(const struct chase *chase, enum chase_kind kind);
