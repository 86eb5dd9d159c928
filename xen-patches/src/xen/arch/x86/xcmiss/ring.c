/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The pages of the per-CPU trace rings.  Xen cannot tell when dom0 has unmapped
 * them, so they are sized at boot, allocated on first use and kept for good.
 */

#include <xen/errno.h>
#include <xen/init.h>
#include <xen/mm.h>
#include <xen/numa.h>
#include <xen/param.h>

#include "private.h"

/* Bounds the time that preparing one ring takes. */
#define MAX_RING_SIZE MB(16)

static unsigned long __initdata opt_ring_size = MB(1);
size_param("xcmiss-ring", opt_ring_size);

unsigned int __read_mostly xcmiss_ring_size;

void __init xcmiss_ring_init(void)
{
    unsigned long size = min_t(unsigned long, opt_ring_size, MAX_RING_SIZE);

    xcmiss_ring_size = PAGE_SIZE << get_order_from_bytes(size ?: 1);
    xcmiss_hook.ring_mask = xcmiss_ring_size - 1;
}

/* The CPU must not be writing to its ring. */
int xcmiss_ring_prepare(unsigned int cpu, unsigned int nr_events)
{
    struct xcmiss_cpu *c = xcmiss_cpu(cpu);
    unsigned int stride = xcmiss_record_size(nr_events), offset;
    void *pages = c->ring_pages;

    if ( c->ring_stride == stride )
        return 0;

    if ( !pages )
        pages = alloc_xenheap_pages(get_order_from_bytes(xcmiss_ring_size),
                                    MEMF_node(cpu_to_node(cpu)));
    if ( !pages )
        return -ENOMEM;

    /* With another stride, an old count could pass for a sequence number. */
    memset(pages, 0, xcmiss_ring_size);
    c->ring_stride = stride;

    if ( !c->ring_pages )
    {
        for ( offset = 0; offset < xcmiss_ring_size; offset += PAGE_SIZE )
            share_xen_page_with_privileged_guests(virt_to_page(pages + offset),
                                                  SHARE_ro);
        c->ring_pages = pages;
    }

    return 0;
}

/*
 * Local variables:
 * mode: C
 * c-file-style: "BSD"
 * c-basic-offset: 4
 * tab-width: 4
 * indent-tabs-mode: nil
 * End:
 */
