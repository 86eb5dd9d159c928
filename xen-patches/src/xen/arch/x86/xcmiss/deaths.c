/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The log of deaths keeps each dead vCPU's totals until every reader has had
 * them.  xcmiss_lock covers it, and each domain's move into it.
 */

#include <xen/list.h>
#include <xen/xmalloc.h>

#include "private.h"

/* Some 30,000 vCPUs.  A reader that falls further behind gets an error. */
#define MAX_LOG_BYTES   MB(32)

#define READER_BIT(r)   (1U << (r)->index)

struct xcmiss_death {
    struct list_head list;
    uint32_t unread;            /* Bitmap of readers. */
    struct xen_xcmiss_totals totals;
    struct xen_xcmiss_wait_row rows[];
};

static LIST_HEAD(xcmiss_deaths);
static size_t xcmiss_deaths_bytes;

/* Bitmaps of readers: all of them, and those that have missed an entry. */
static uint32_t xcmiss_followers, xcmiss_overrun_followers;

/* Each reader's first unread entry.  All later ones are unread too. */
static struct xcmiss_death *xcmiss_next_death[XEN_XCMISS_MAX_READERS];

static size_t xcmiss_death_size(const struct xen_xcmiss_totals *totals)
{
    return offsetof(struct xcmiss_death, rows[totals->nr_rows]);
}

static void xcmiss_log_death(struct vcpu *v)
{
    const struct xen_xcmiss_wait_row *rows;
    struct xen_xcmiss_totals totals;
    struct xcmiss_death *death;
    unsigned int i;

    /* A PV domain may have thousands of vCPUs that never ran. */
    if ( v->vcpu_id && !v->is_initialised && !v->xcmiss.version )
        return;

    xcmiss_read_totals(v, &totals, NULL, &rows);

    death = xmalloc_flex_struct(struct xcmiss_death, rows, totals.nr_rows);
    if ( !death )
    {
        xcmiss_overrun_followers = xcmiss_followers;
        return;
    }

    death->unread = xcmiss_followers;
    death->totals = totals;
    memcpy(death->rows, rows, totals.nr_rows * sizeof(*rows));
    list_add_tail(&death->list, &xcmiss_deaths);
    xcmiss_deaths_bytes += xcmiss_death_size(&totals);

    for ( i = 0; i < ARRAY_SIZE(xcmiss_next_death); i++ )
        if ( (xcmiss_followers & (1U << i)) && !xcmiss_next_death[i] )
            xcmiss_next_death[i] = death;
}

/* Moves a reader past its next entry. */
static void xcmiss_pass_death(unsigned int reader)
{
    struct xcmiss_death *death = xcmiss_next_death[reader];

    xcmiss_next_death[reader] = NULL;
    if ( !list_is_last(&death->list, &xcmiss_deaths) )
        xcmiss_next_death[reader] = list_next_entry(death, list);

    death->unread &= ~(1U << reader);
    if ( death->unread )
        return;

    xcmiss_deaths_bytes -= xcmiss_death_size(&death->totals);
    list_del(&death->list);
    xfree(death);
}

/* When the log is full, the reader that is furthest behind pays for it. */
static void xcmiss_trim_deaths(void)
{
    while ( xcmiss_deaths_bytes >= MAX_LOG_BYTES )
    {
        const struct xcmiss_death *oldest =
            list_first_entry(&xcmiss_deaths, struct xcmiss_death, list);
        unsigned int reader = __builtin_ctz(oldest->unread);

        xcmiss_overrun_followers |= 1U << reader;
        xcmiss_pass_death(reader);
    }
}

void xcmiss_domain_kill(struct domain *d)
{
    struct vcpu *v;

    spin_lock(&xcmiss_lock);

    d->xcmiss.dead = true;

    if ( xcmiss_followers )
        for_each_vcpu ( d, v )
        {
            xcmiss_log_death(v);
            xcmiss_trim_deaths();
        }

    xcmiss_access_drop(d);

    spin_unlock(&xcmiss_lock);
}

void xcmiss_deaths_follow(const struct xcmiss_reader *reader)
{
    ASSERT_XCMISS_LOCKED();
    BUILD_BUG_ON(XEN_XCMISS_MAX_READERS > 32);

    xcmiss_followers |= READER_BIT(reader);
}

void xcmiss_deaths_unfollow(const struct xcmiss_reader *reader)
{
    ASSERT_XCMISS_LOCKED();

    while ( xcmiss_next_death[reader->index] )
        xcmiss_pass_death(reader->index);

    xcmiss_followers &= ~READER_BIT(reader);
    xcmiss_overrun_followers &= ~READER_BIT(reader);
}

int xcmiss_get_deaths(struct xen_xcmiss_get_deaths *op)
{
    struct xcmiss_reader *reader;
    int rc;

    if ( !xcmiss_vcpus_valid(&op->vcpus) || op->pad )
        return -EINVAL;

    rc = xcmiss_reader_find(op->reader, &reader);
    if ( rc )
        return rc;

    if ( xcmiss_overrun_followers & READER_BIT(reader) )
        return -EOVERFLOW;

    op->vcpus.nr_totals = 0;
    op->vcpus.nr_rows = 0;

    while ( xcmiss_next_death[reader->index] && !xcmiss_vcpus_full(&op->vcpus) )
    {
        const struct xcmiss_death *death = xcmiss_next_death[reader->index];

        rc = xcmiss_vcpus_put(&op->vcpus, &death->totals, death->rows);
        if ( rc )
            return rc;

        xcmiss_pass_death(reader->index);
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
