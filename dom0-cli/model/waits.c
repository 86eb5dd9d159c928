/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/waits.h"

#include <math.h>
#include <string.h>

uint64_t wait_bucket_start(unsigned bucket)
{
    unsigned shift = MAX(bucket >> WAIT_STEP_BITS, 1) - 1;

    return (uint64_t)(bucket - (shift << WAIT_STEP_BITS)) << shift;
}

static uint64_t bucket_middle(unsigned bucket)
{
    uint64_t start = wait_bucket_start(bucket);

    return start + (wait_bucket_start(bucket + 1) - start) / 2;
}

static const struct wait_bucket *bucket_at(const struct waits *waits, const GArray *buckets,
                                           unsigned index)
{
    return &g_array_index(buckets, struct wait_bucket, waits->first_bucket + index);
}

void waits_append(struct waits *waits, GArray *buckets, struct wait_bucket bucket)
{
    if (!waits->bucket_count++)
        waits->first_bucket = buckets->len;
    g_array_append_val(buckets, bucket);
}

struct bucket_range {
    const struct wait_bucket *next, *end;
};

static struct bucket_range range_of(const struct waits *waits, const GArray *buckets)
{
    if (!waits->bucket_count)
        return (struct bucket_range){0};
    return (struct bucket_range){bucket_at(waits, buckets, 0),
                                 bucket_at(waits, buckets, waits->bucket_count)};
}

/* Returns how many it wrote. Masks choose, since which bucket comes next cannot be foreseen. */
static unsigned merge_buckets(struct wait_bucket *merged, struct bucket_range a,
                              struct bucket_range b)
{
    unsigned count = 0;

    while (a.next != a.end && b.next != b.end) {
        uint64_t from_a = a.next->number <= b.next->number;
        uint64_t from_b = b.next->number <= a.next->number;
        struct wait_bucket *bucket = &merged[count++];

        bucket->number = MIN(a.next->number, b.next->number);
        for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++)
            bucket->counts[kind] =
                (a.next->counts[kind] & -from_a) + (b.next->counts[kind] & -from_b);
        a.next += from_a;
        b.next += from_b;
    }
    while (a.next != a.end)
        merged[count++] = *a.next++;
    while (b.next != b.end)
        merged[count++] = *b.next++;
    return count;
}

struct waits waits_merge(const struct waits *earlier, const GArray *earlier_buckets,
                         const struct waits *later, const GArray *later_buckets, GArray *merged)
{
    struct waits sum = *later;

    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++) {
        sum.sum_ns[kind] += earlier->sum_ns[kind];
        sum.max_ns[kind] = MAX(sum.max_ns[kind], earlier->max_ns[kind]);
    }
    /* One resize, as a long recording merges each vCPU's buckets at every checkpoint. */
    sum.first_bucket = merged->len;
    sum.bucket_count = earlier->bucket_count + later->bucket_count;
    if (!sum.bucket_count)
        return sum;
    g_array_set_size(merged, merged->len + sum.bucket_count);
    sum.bucket_count =
        merge_buckets(&g_array_index(merged, struct wait_bucket, sum.first_bucket),
                      range_of(earlier, earlier_buckets), range_of(later, later_buckets));
    g_array_set_size(merged, sum.first_bucket + sum.bucket_count);
    return sum;
}

static void add_to_bucket(struct histogram *histogram, unsigned bucket, uint64_t count)
{
    if (!histogram->count || bucket < histogram->first)
        histogram->first = bucket;
    histogram->count += count;
    histogram->counts[bucket] += count;
}

void histogram_add(struct histogram *histogram, uint64_t ns)
{
    add_to_bucket(histogram, wait_bucket_of(ns), 1);
    histogram->sum_ns += ns;
    histogram->max_ns = MAX(histogram->max_ns, ns);
}

void histogram_add_waits(struct histogram *histogram, const struct waits *waits,
                         const GArray *buckets, enum wait_kind kind)
{
    for (unsigned i = 0; i < waits->bucket_count; i++) {
        const struct wait_bucket *bucket = bucket_at(waits, buckets, i);

        if (!bucket->counts[kind])
            continue;
        add_to_bucket(histogram, bucket->number, bucket->counts[kind]);
        /* The maximum also bounds the buckets in use, so it cannot be left to a file. */
        histogram->max_ns = MAX(histogram->max_ns, wait_bucket_start(bucket->number));
    }
    histogram->sum_ns += waits->sum_ns[kind];
    histogram->max_ns = MAX(histogram->max_ns, waits->max_ns[kind]);
}

void histogram_clear(struct histogram *histogram)
{
    size_t used = wait_bucket_of(histogram->max_ns) + 1 - histogram->first;

    memset(histogram->counts + histogram->first, 0, used * sizeof(*histogram->counts));
    histogram->count = histogram->sum_ns = histogram->max_ns = histogram->first = 0;
}

uint64_t histogram_below(const struct histogram *histogram, uint64_t ns)
{
    uint64_t below = 0;

    if (ns > histogram->max_ns)
        return histogram->count;
    for (unsigned bucket = histogram->first; bucket < wait_bucket_of(ns); bucket++)
        below += histogram->counts[bucket];
    return below;
}

void histogram_figures(const struct histogram *histogram, double figures[LATENCY_FIGURES])
{
    static const unsigned per_mille[] = {
        [LATENCY_P50] = 500, [LATENCY_P99] = 990, [LATENCY_P999] = 999};
    unsigned bucket = histogram->first, last = wait_bucket_of(histogram->max_ns);
    uint64_t seen = histogram->counts[bucket];

    for (enum latency_figure figure = 0; figure < LATENCY_FIGURES; figure++)
        figures[figure] = NAN;
    figures[LATENCY_COUNT] = histogram->count;
    if (!histogram->count)
        return;
    figures[LATENCY_MEAN] = round((double)histogram->sum_ns / histogram->count);
    figures[LATENCY_MAX] = histogram->max_ns;

    /* A percentile is the shortest wait that so many of the waits do not exceed. */
    for (enum latency_figure figure = LATENCY_P50; figure <= LATENCY_P999; figure++) {
        uint64_t rank = (histogram->count * per_mille[figure] + 999) / 1000;

        while (seen < rank && bucket < last)
            seen += histogram->counts[++bucket];
        figures[figure] = rank == histogram->count ? histogram->max_ns
                                                   : MIN(bucket_middle(bucket), histogram->max_ns);
    }
}
