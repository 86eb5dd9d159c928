/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Our copy of a vCPU's histogram in Xen, from which an interval's waits are taken. */
#pragma once

#include <stdint.h>

#include <xcmiss.h>

#include "model/waits.h"

/* All zeros are an empty one. */
struct histogram_copy {
    GArray *rows;  /* Those in use, in order. */
    bool has_more; /* Some row has waits that have not been taken. */
    uint64_t sum_ns[XEN_XCMISS_WAIT_KINDS], taken_sum_ns[XEN_XCMISS_WAIT_KINDS];
    uint64_t max_ns[XEN_XCMISS_WAIT_KINDS];
    uint64_t unfinished_ns;
    bool unfinished_woken;
};

void histogram_copy_update(struct histogram_copy *copy, const struct xen_xcmiss_totals *totals,
                           const struct xen_xcmiss_wait_row *rows);

/* The waits since the last time. Their buckets go at the end of `buckets`. */
struct waits histogram_copy_take(struct histogram_copy *copy, GArray *buckets);

void histogram_copy_free(struct histogram_copy *copy);
