/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "qemu/osdep.h"

#include "qemu/host-utils.h"
#include "qemu/processor.h"

#include "cache.h"
#include "clock.h"

#define SPINS_BEFORE_YIELD 64

void cache_set_up(Cache *cache, uint64_t bytes, uint64_t memory_bytes)
{
    unsigned count = bytes / LINE_BYTES / CACHE_SETS;
    uint64_t lines = pow2ceil(memory_bytes / LINE_BYTES);
    /* The padding keeps the sets from colliding in the host's own cache. */
    unsigned stride = count + LINE_BYTES / sizeof(CacheWay);
    CacheWay *ways = g_new0(CacheWay, stride * CACHE_SETS);

    cache->last_way = g_new0(uint16_t, lines);
    cache->line_mask = lines - 1;
    for (unsigned set = 0; set < CACHE_SETS; set++, ways += stride) {
        cache->sets[set] = (CacheSet){.ways = ways};
        for (unsigned way = 0; way < count; way++)
            ways[way] = (CacheWay){
                .line = set + 1, /* belongs to another set, so it never hits */
                .newer = (way + 1) % count,
                .older = (way + count - 1) % count,
            };
    }
}

bool cache_touch_shared(Cache *cache, uint32_t line)
{
    bool *locked = &cache->sets[line % CACHE_SETS].locked;
    bool hit;

    /* One thread runs all CPUs. */
    if (lab_model_clock)
        return cache_touch(cache, line);

    /* There may be more emulated CPUs than real ones, so the holder may not be running. */
    for (unsigned spins = 1; __atomic_test_and_set(locked, __ATOMIC_ACQUIRE); spins++) {
        if (spins % SPINS_BEFORE_YIELD)
            cpu_relax();
        else
            sched_yield();
    }
    hit = cache_touch(cache, line);
    __atomic_clear(locked, __ATOMIC_RELEASE);
    return hit;
}
