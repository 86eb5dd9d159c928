/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes recordings in which the test says what ran where, and reports on them. */
#pragma once

#include "commands/report/report.h"
#include "recording/writer.h"

/* The first two events of a script; any further ones are raw codes. */
enum {
    SCRIPT_MISSES,
    SCRIPT_INSTRUCTIONS
};

struct script {
    char *path;
    struct event_set events;
    GHashTable *domains;
    struct host *host;
    struct output output;
    struct writer *writer;
    struct usage usage; /* Since the last checkpoint. */
    unsigned cpus;
    uint64_t *now_ns, checkpoint_ns;
    bool with_waits; /* The totals have the slices' waits, as from version 2 on. */
    bool losing;     /* Slices reach the totals alone. */
};

/* CPU n is on cache n / cpus_per_llc, and all are in pool 0. The file is a temporary one. */
void script_begin(struct script *script, unsigned cpus, unsigned cpus_per_llc, unsigned events,
                  uint64_t max_size);

/* Removes the file. */
void script_free(struct script *script);

/* Adds a domain, or renames it. */
void script_domain(struct script *script, uint32_t serial, uint16_t id, const char *name);
void script_move_cpu(struct script *script, unsigned cpu, unsigned pool, const char *name);

/* Adds the slice, which may start later than its CPU's last one ended. */
void script_slice(struct script *script, const struct slice *slice);

/* Adds the next slice of the CPU, for vCPU 0 of a domain or for idle. */
void script_run(struct script *script, unsigned cpu, uint32_t serial, uint64_t ns,
                uint64_t instructions, uint64_t misses, unsigned end);

/* At the time of the CPU that is furthest on. `end` is NULL but for the last. */
void script_checkpoint(struct script *script, const char *end);

/* The report's output, or NULL if it fails. A window of zeroes means the whole recording. */
char *report_text(const char *path, struct report_request request);

/* The same as JSON; an array of runs if there is an interval. */
json_t *report_json(const char *path, struct report_request request);

/* The first of the rows under `key` whose `field` is `value`, or NULL. */
json_t *report_row(json_t *run, const char *key, const char *field, const char *value);

/* NaN for null. Looks in "counts" too. */
double row_number(json_t *row, const char *key);
