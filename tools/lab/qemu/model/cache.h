/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A cache with true LRU replacement. Every level has one set for each line of a page, so hits and
 * misses do not depend on which physical pages a guest was given, and arithmetic predicts them.
 */
#ifndef LAB_CACHE_H
#define LAB_CACHE_H

#define LINE_BITS 6
#define LINE_BYTES (1 << LINE_BITS)
#define CACHE_SETS 64

/* The ways of a set form a ring in order of use; the newest one's `newer` is the oldest. */
typedef struct CacheWay {
    uint32_t line;
    uint16_t newer, older;
} CacheWay;

typedef struct CacheSet {
    CacheWay *ways;
    uint16_t newest;
    bool locked; /* shared caches only */
} QEMU_ALIGNED(64) CacheSet;

typedef struct Cache {
    CacheSet sets[CACHE_SETS];
    uint16_t *last_way; /* for each line of memory, where it was last put: spares a search */
    uint32_t line_mask;
} Cache;

void cache_set_up(Cache *cache, uint64_t bytes, uint64_t memory_bytes);

/* Makes `line` the most recently used of its set, and returns whether it was there before. */
static inline bool cache_touch(Cache *cache, uint32_t line)
{
    CacheSet *set = &cache->sets[line % CACHE_SETS];
    CacheWay *ways = set->ways;
    uint16_t *last_way = &cache->last_way[line & cache->line_mask];
    uint16_t way = *last_way, newest = set->newest, oldest = ways[newest].newer;

    if (ways[way].line != line) {
        ways[oldest].line = line;
        set->newest = *last_way = oldest;
        return false;
    }
    if (way != newest && way != oldest) {
        ways[ways[way].newer].older = ways[way].older;
        ways[ways[way].older].newer = ways[way].newer;
        ways[way].older = newest;
        ways[way].newer = oldest;
        ways[newest].newer = ways[oldest].older = way;
    }
    set->newest = way;
    return true;
}

/* The same, for a cache that several CPUs use at once. */
bool cache_touch_shared(Cache *cache, uint32_t line);

#endif
