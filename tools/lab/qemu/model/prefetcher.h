/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A stream prefetcher for L2. It watches the first level's data misses, and runs ahead of those
 * that climb through a page line by line. Like a real one it stops at the page's end, so a sweep
 * demands the first two lines of each page and finds the other 62 prefetched.
 */
#ifndef LAB_PREFETCHER_H
#define LAB_PREFETCHER_H

#include "cache.h"

#define PAGE_LINES (4096 / LINE_BYTES)
#define STREAMS 16
#define PREFETCH_DISTANCE 8 /* lines ahead of the demand, at most */
#define PREFETCH_DEGREE 2   /* lines for each demand, at most */

typedef struct Stream {
    uint32_t demanded;   /* the last line */
    uint32_t prefetched; /* the furthest line, or `demanded` */
} Stream;

typedef struct Prefetcher {
    Stream streams[STREAMS]; /* direct-mapped by page */
} Prefetcher;

/* Notes a demand for `line`. Returns how many lines to prefetch, from *first on. */
static inline unsigned prefetcher_train(Prefetcher *prefetcher, uint32_t line, uint32_t *first)
{
    Stream *stream = &prefetcher->streams[line / PAGE_LINES % STREAMS];
    bool follows = line == stream->demanded + 1;
    unsigned lead, count;

    stream->demanded = line;
    if (!follows || stream->prefetched < line)
        stream->prefetched = line;
    if (!follows)
        return 0;

    lead = stream->prefetched - line;
    count = MIN(PREFETCH_DEGREE, PREFETCH_DISTANCE - lead);
    count = MIN(count, PAGE_LINES - 1 - stream->prefetched % PAGE_LINES);
    *first = stream->prefetched + 1;
    stream->prefetched += count;
    return count;
}

#endif
