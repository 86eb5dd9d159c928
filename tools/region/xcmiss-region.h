/* SPDX-License-Identifier: MIT */
/*
 * Counts the CPU's events, such as cache misses, in regions of a program in a Xen domain that dom0
 * has run `xcmiss allow` for. Link with `pkg-config --cflags --libs xcmiss-region`.
 *
 * After xcmiss_init, any thread may call anything here, though not from a signal handler.
 */
#ifndef XCMISS_REGION_H
#define XCMISS_REGION_H

#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define XCMISS_MAX_EVENTS 8
#define XCMISS_MAX_LABELS 1000

/* A region under way. Regions may nest, and each ends in the thread that began it. */
struct xcmiss_region {
    uint64_t start[XCMISS_MAX_EVENTS];
    uint64_t mark;
    uint32_t cpu;
};

/*
 * Chooses the events: names with commas between, or NULL for all that dom0 allowed. Returns 0, or
 * -1 with xcmiss_error set. Until it has succeeded, xcmiss_begin and xcmiss_end do nothing.
 */
int xcmiss_init(const char *events);

/* The cause and the cure of this thread's last failure. */
const char *xcmiss_error(void);

/* The number for a name in UTF-8, the same each time; or -1. Call it outside of any region. */
int xcmiss_label(const char *name);

void xcmiss_begin(struct xcmiss_region *region);
void xcmiss_end(const struct xcmiss_region *region, int label);

/* Write the figures of all threads so far, by label. They return 0, or -1 with xcmiss_error set. */
int xcmiss_write_table(FILE *out);
int xcmiss_write_json(FILE *out);

#ifdef __cplusplus
}
#endif

#endif
