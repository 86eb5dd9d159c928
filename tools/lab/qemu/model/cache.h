/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Caches with true LRU replacement. Every level has one set for each line of a page, so hits and
 * misses do not depend on which physical pages a guest was given, and arithmetic predicts them.
 */
#ifndef LAB_CACHE_H
#define LAB_CACHE_H

#include <emmintrin.h>

#include "qemu/bitops.h"

#define LINE_BITS 6
#define LINE_BYTES (1 << LINE_BITS)
#define CACHE_SETS 64
#define WAYS_OF(bytes) ((bytes) / LINE_BYTES / CACHE_SETS)

#define VECTOR_WAYS 4

/*
 * A set of a private cache is an array of up to 32 lines, with the most recently used first. This
 * moves `line` to the front, and returns whether it was there before. The set must be aligned as a
 * vector.
 */
static inline QEMU_ALWAYS_INLINE bool private_set_touch(uint32_t *set, unsigned ways, uint32_t line)
{
    __m128i *vectors = (__m128i *)set;
    __m128i wanted = _mm_set1_epi32(line), previous = wanted, leaving;
    uint32_t matches = 0;

#pragma GCC unroll 8
    for (unsigned way = 0; way < ways; way += VECTOR_WAYS) {
        __m128i equal = _mm_cmpeq_epi32(vectors[way / VECTOR_WAYS], wanted);

        matches |= (uint32_t)_mm_movemask_ps(_mm_castsi128_ps(equal)) << way;
    }
    leaving = _mm_set1_epi32(ctz32(matches | BIT(ways - 1)));

#pragma GCC unroll 8
    for (unsigned way = 0; way < ways; way += VECTOR_WAYS) {
        __m128i old = vectors[way / VECTOR_WAYS];
        __m128i moved = _mm_slli_si128(old, 4) | _mm_srli_si128(previous, 12);
        __m128i stays = _mm_cmpgt_epi32(_mm_setr_epi32(way, way + 1, way + 2, way + 3), leaving);

        vectors[way / VECTOR_WAYS] = (old & stays) | (moved & ~stays);
        previous = old;
    }
    return matches;
}

/* The last level, which has too many ways to search. */
typedef struct SharedCache SharedCache;

SharedCache *shared_cache_new(uint64_t bytes, uint64_t memory_bytes);
/* Makes `line` the most recently used of its set, and returns whether it was there before. */
bool shared_cache_touch(SharedCache *cache, uint32_t line);

#endif
