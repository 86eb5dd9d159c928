/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/histogram.h"

#include <string.h>

enum {
    KINDS = XEN_XCMISS_WAIT_KINDS,
    OTHER = XEN_XCMISS_WAIT_OTHER,
    WAKEUP = XEN_XCMISS_WAIT_WAKEUP,
};

struct row {
    struct xen_xcmiss_wait_row latest;
    bool has_more;
    uint64_t untaken[XEN_XCMISS_ROW_BUCKETS][KINDS];
};

static uint64_t bucket_start(unsigned bucket)
{
    g_assert(bucket < XEN_XCMISS_WAIT_BUCKETS);
    if (bucket < 16)
        return (uint64_t)bucket * 32;
    return (uint64_t)(16 + bucket % 16) << (bucket / 16 + 4);
}

static uint64_t longest_in(unsigned bucket)
{
    return bucket + 1 < XEN_XCMISS_WAIT_BUCKETS ? bucket_start(bucket + 1) - 1 : UINT64_MAX;
}

static void update_row(struct row *row, const struct xen_xcmiss_wait_row *latest)
{
    /* Xen's counts have 32 bits, and wrap. */
    for (unsigned i = 0; i < XEN_XCMISS_ROW_BUCKETS; i++)
        for (unsigned kind = 0; kind < KINDS; kind++)
            row->untaken[i][kind] += latest->counts[i][kind] - row->latest.counts[i][kind];
    row->latest = *latest;
    row->has_more = true;
}

void histogram_copy_update(struct histogram_copy *copy, const struct xen_xcmiss_totals *totals,
                           const struct xen_xcmiss_wait_row *rows)
{
    memcpy(copy->sum_ns, totals->wait_sum_ns, sizeof(copy->sum_ns));
    memcpy(copy->max_ns, totals->wait_max_ns, sizeof(copy->max_ns));
    copy->unfinished_ns = totals->waiting_ns;
    copy->unfinished_woken = totals->waiting_ns && totals->waiting_kind == WAKEUP;

    if (totals->nr_rows && !copy->rows)
        copy->rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    for (guint i = 0, at = 0; i < totals->nr_rows; i++) {
        const struct row *known = (void *)copy->rows->data;

        while (at < copy->rows->len && known[at].latest.first_bucket < rows[i].first_bucket)
            at++;
        if (at == copy->rows->len || known[at].latest.first_bucket != rows[i].first_bucket)
            g_array_insert_vals(copy->rows, at, &(struct row){0}, 1);
        update_row(&g_array_index(copy->rows, struct row, at), &rows[i]);
        copy->has_more = true;
    }
}

/* Also raises `longest` to what each kind's highest bucket allows. */
static void take_row(struct row *row, struct waits *waits, GArray *buckets, uint64_t longest[KINDS])
{
    for (unsigned i = 0; i < XEN_XCMISS_ROW_BUCKETS; i++) {
        const uint64_t *counts = row->untaken[i];
        unsigned bucket = row->latest.first_bucket + i;

        if (!counts[OTHER] && !counts[WAKEUP])
            continue;
        for (unsigned kind = 0; kind < KINDS; kind++)
            if (counts[kind])
                longest[kind] = longest_in(bucket);
        waits_append(
            waits, buckets,
            (struct wait_bucket){
                wait_bucket_of(bucket_start(bucket)),
                {[ALL_WAITS] = counts[OTHER] + counts[WAKEUP], [WAKEUP_WAITS] = counts[WAKEUP]}});
    }
    memset(row->untaken, 0, sizeof(row->untaken));
    row->has_more = false;
}

struct waits histogram_copy_take(struct histogram_copy *copy, GArray *buckets)
{
    struct waits waits = {.unfinished_ns = copy->unfinished_ns,
                          .unfinished_woken = copy->unfinished_woken};
    uint64_t sum[KINDS], longest[KINDS] = {0};

    if (!copy->has_more)
        return waits;
    copy->has_more = false;
    array_foreach (struct row, row, copy->rows)
        if (row->has_more)
            take_row(row, &waits, buckets, longest);

    /* Xen's maximum covers earlier intervals too, so it is one bound of three. */
    for (unsigned kind = 0; kind < KINDS; kind++) {
        sum[kind] = copy->sum_ns[kind] - copy->taken_sum_ns[kind];
        copy->taken_sum_ns[kind] = copy->sum_ns[kind];
        longest[kind] = MIN(longest[kind], MIN(copy->max_ns[kind], sum[kind]));
    }
    waits.sum_ns[ALL_WAITS] = sum[OTHER] + sum[WAKEUP];
    waits.sum_ns[WAKEUP_WAITS] = sum[WAKEUP];
    waits.max_ns[ALL_WAITS] = MAX(longest[OTHER], longest[WAKEUP]);
    waits.max_ns[WAKEUP_WAITS] = longest[WAKEUP];
    return waits;
}

void histogram_copy_free(struct histogram_copy *copy)
{
    g_clear_pointer(&copy->rows, g_array_unref);
}
