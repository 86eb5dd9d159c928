/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "qemu/osdep.h"

#include "qemu/host-utils.h"
#include "qemu/memalign.h"
#include "qemu/processor.h"

#include "cache.h"
#include "clock.h"

#define SPINS_BEFORE_YIELD 64

/* The ways of a set form a ring in order of use; the newest one's `newer` is the oldest. */
typedef struct Way {
    uint32_t line;
    uint16_t newer, older;
} Way;

typedef struct Set {
    Way *ways;
    uint16_t newest;
    bool locked;
} QEMU_ALIGNED(64) Set;

struct SharedCache {
    Set sets[CACHE_SETS];
    uint16_t *last_way; /* for each line of memory, where it was last put: spares a search */
    uint32_t line_mask;
};

SharedCache *shared_cache_new(uint64_t bytes, uint64_t memory_bytes)
{
    unsigned count = WAYS_OF(bytes);
    uint64_t lines = pow2ceil(memory_bytes / LINE_BYTES);
    /* The padding keeps the sets from colliding in the host's own cache. */
    unsigned stride = count + LINE_BYTES / sizeof(Way);
    SharedCache *cache = qemu_memalign(LINE_BYTES, sizeof(*cache));
    Way *ways = g_new(Way, stride * CACHE_SETS);

    cache->last_way = g_new0(uint16_t, lines);
    cache->line_mask = lines - 1;
    for (unsigned set = 0; set < CACHE_SETS; set++, ways += stride) {
        cache->sets[set] = (Set){.ways = ways};
        for (unsigned way = 0; way < count; way++)
            ways[way] = (Way){
                .line = set + 1, /* belongs to another set, so it never hits */
                .newer = (way + 1) % count,
                .older = (way + count - 1) % count,
            };
    }
    return cache;
}

static inline bool touch(SharedCache *cache, uint32_t line)
{
    Set *set = &cache->sets[line % CACHE_SETS];
    Way *ways = set->ways;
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

bool shared_cache_touch(SharedCache *cache, uint32_t line)
{
    bool *locked = &cache->sets[line % CACHE_SETS].locked;
    bool hit;

    /* One thread runs all CPUs. */
    if (lab_model_clock)
        return touch(cache, line);

    /* There may be more emulated CPUs than real ones, so the holder may not be running. */
    for (unsigned spins = 1; __atomic_test_and_set(locked, __ATOMIC_ACQUIRE); spins++) {
        if (spins % SPINS_BEFORE_YIELD)
            cpu_relax();
        else
            sched_yield();
    }
    hit = touch(cache, line);
    __atomic_clear(locked, __ATOMIC_RELEASE);
    return hit;
}
