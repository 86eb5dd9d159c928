/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files of --symbols: whose they are, and where their code lies. perf reads the names. */
#pragma once

#include <stdbool.h>

#include "model/usage.h"

enum {
    MAX_BUILD_ID = 20
};

struct segment {
    uint64_t address, size, offset;
};

struct symbol_file {
    char *owner;  /* "xen", or a pattern as for --domain. */
    char *path;   /* Absolute. */
    GArray *code; /* struct segment */
    uint8_t build_id[MAX_BUILD_ID];
    unsigned build_id_size;
    uint64_t inside, outside; /* The owner's samples, as symbols_note saw them. */
};

/* Reads and checks each OWNER=ELF[@ADDRESS]. Returns an array of struct symbol_file *, or NULL. */
GPtrArray *symbols_load(const GPtrArray *arguments);

/* The file for a domain's kernel or, if `domain` is NULL, for Xen. NULL if there is none. */
struct symbol_file *symbols_find(const GPtrArray *files, const struct domain *domain);

/* Fails if there is a file for Xen with another build id than this, which is in hex or NULL. */
int symbols_check_xen(const GPtrArray *files, const char *running);

void symbols_note(struct symbol_file *file, uint64_t address);

/* Gives a notice for each file that does not fit the samples. */
void symbols_review(const GPtrArray *files);
