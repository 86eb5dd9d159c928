/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The pages of the per-CPU trace rings.  Xen cannot tell when dom0 has unmapped
 * them, so they are sized and allocated on first use, and kept for good.
 *
 * Without dom0_mem, all that Xen has free is its reserve for DMA buffers and
 * the like.  The rings shrink so as to leave most of that.
 */

#include <xen/errno.h>
#include <xen/event.h>
#include <xen/mm.h>
#include <xen/numa.h>
#include <xen/param.h>

#include "private.h"

/* Bounds the time that clearing one ring takes. */
#define MAX_RING_SIZE   MB(16)

/*
 * The larger a ring, the less often dom0 must wake up to read it.  By default
 * each is as large as fits the total, within these limits.
 */
#define DEFAULT_TOTAL   MB(128)
#define DEFAULT_LARGEST MB(4)
#define DEFAULT_LEAST   MB(1)

/* No allocation for good leaves less free, or takes over a third of it. */
#define MEMORY_FLOOR    MB(16)
#define MEMORY_SHARE    3

static unsigned long __read_mostly opt_xcmiss_ring;
size_param("xcmiss-ring", opt_xcmiss_ring);

unsigned int __read_mostly xcmiss_ring_size;

bool xcmiss_can_spare(uint64_t bytes)
{
    uint64_t free, claimed;

    get_outstanding_claims(&free, &claimed);
    free = (free - min(free, claimed)) << PAGE_SHIFT;

    return bytes <= free / MEMORY_SHARE && bytes + MEMORY_FLOOR <= free;
}

/* Gives one part to each of these CPUs that lacks it, or to none. */
static int xcmiss_ring_allocate(const cpumask_t *cpus, unsigned int part,
                                unsigned int size, cpumask_t *fresh)
{
    unsigned int cpu, order = get_order_from_bytes(size);

    cpumask_clear(fresh);
    for_each_cpu ( cpu, cpus )
        if ( !xcmiss_cpu(cpu)->parts[part].pages )
            __cpumask_set_cpu(cpu, fresh);

    if ( cpumask_empty(fresh) )
        return 0;

    if ( !xcmiss_can_spare((uint64_t)cpumask_weight(fresh) * size) )
        return -ENOMEM;

    for_each_cpu ( cpu, fresh )
    {
        void *pages = alloc_xenheap_pages(order, MEMF_node(cpu_to_node(cpu)));

        if ( !pages )
            return -ENOMEM;

        xcmiss_cpu(cpu)->parts[part].pages = pages;
    }

    return 0;
}

static void xcmiss_ring_free(const cpumask_t *cpus, unsigned int part,
                             unsigned int size)
{
    unsigned int cpu;

    for_each_cpu ( cpu, cpus )
    {
        struct xcmiss_ring_part *ring = &xcmiss_cpu(cpu)->parts[part];

        ASSERT(!ring->shared);
        free_xenheap_pages(ring->pages, get_order_from_bytes(size));
        ring->pages = NULL;
    }
}

/* Gives these CPUs all of the parts that they lack, or none. */
static int xcmiss_rings_allocate(const cpumask_t *cpus, unsigned int nr_parts,
                                 unsigned int size)
{
    /* Callers hold the CPU maps and xcmiss_lock, or are plugging a CPU. */
    static cpumask_t fresh[NR_RING_PARTS];
    unsigned int part;
    int rc = 0;

    for ( part = 0; part < nr_parts && !rc; part++ )
        rc = xcmiss_ring_allocate(cpus, part, size, &fresh[part]);

    if ( rc )
        while ( part-- )
            xcmiss_ring_free(&fresh[part], part, size);

    return rc;
}

static unsigned long xcmiss_ring_wanted(void)
{
    unsigned long size = DEFAULT_LARGEST;

    if ( opt_xcmiss_ring )
        return min_t(unsigned long, opt_xcmiss_ring, MAX_RING_SIZE);

    while ( size > DEFAULT_LEAST && size * num_online_cpus() > DEFAULT_TOTAL )
        size /= 2;

    return size;
}

/* Settles the size: the largest, up to the wanted one, that Xen can spare. */
static int xcmiss_rings_allocate_first(unsigned int nr_parts)
{
    unsigned long wanted = xcmiss_ring_wanted();
    unsigned int size = PAGE_SIZE;

    while ( size < wanted )
        size *= 2;

    while ( xcmiss_rings_allocate(&cpu_online_map, nr_parts, size) )
    {
        size /= 2;
        if ( size < PAGE_SIZE )
            return -ENOMEM;
    }

    if ( size < wanted )
        printk(XENLOG_WARNING "xcmiss: memory is short: rings of %u KiB\n",
               size >> 10);

    xcmiss_ring_size = size;
    xcmiss_hook.ring_mask = size - 1;

    return 0;
}

/* Returns whether there was anything to do. */
static bool xcmiss_ring_share(unsigned int cpu, unsigned int nr_parts)
{
    unsigned int part, offset;
    bool worked = false;

    for ( part = 0; part < nr_parts; part++ )
    {
        struct xcmiss_ring_part *ring = &xcmiss_cpu(cpu)->parts[part];

        if ( ring->shared )
            continue;

        memset(ring->pages, 0, xcmiss_ring_size);
        for ( offset = 0; offset < xcmiss_ring_size; offset += PAGE_SIZE )
            share_xen_page_with_privileged_guests(
                virt_to_page(ring->pages + offset), SHARE_ro);

        smp_wmb();
        ring->shared = true;
        worked = true;
    }

    return worked;
}

int xcmiss_rings_prepare(unsigned int nr_parts)
{
    unsigned int cpu;
    int rc;

    ASSERT_XCMISS_LOCKED();

    if ( !nr_parts )
        return 0;

    if ( xcmiss_ring_size )
        rc = xcmiss_rings_allocate(&cpu_online_map, nr_parts, xcmiss_ring_size);
    else
        rc = xcmiss_rings_allocate_first(nr_parts);
    if ( rc )
        return rc;

    for_each_online_cpu ( cpu )
        if ( xcmiss_ring_share(cpu, nr_parts) && hypercall_preempt_check() )
            return -ERESTART;

    return 0;
}

int xcmiss_ring_prepare_cpu(unsigned int cpu, unsigned int nr_parts)
{
    int rc = xcmiss_rings_allocate(cpumask_of(cpu), nr_parts, xcmiss_ring_size);

    if ( !rc )
        xcmiss_ring_share(cpu, nr_parts);

    return rc;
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
