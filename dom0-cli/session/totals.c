/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/totals.h"

#include <string.h>

#include "session/histogram.h"

struct vcpu_totals {
    struct tally taken, now; /* A vCPU that the baseline lacks starts from 0. */
    struct histogram_copy histogram;
    uint32_t baseline_version, version;
    bool in_baseline;
    bool counted; /* `now` and `version` are set. */
};

struct domain_totals {
    uint32_t serial;
    uint16_t id;
    bool seen; /* Since usage was last taken. */
    bool named;
    GArray *vcpus; /* struct vcpu_totals, by number. */
};

static void domain_totals_free(void *data)
{
    struct domain_totals *domain = data;

    array_foreach (struct vcpu_totals, vcpu, domain->vcpus)
        histogram_copy_free(&vcpu->histogram);
    g_array_unref(domain->vcpus);
    g_free(domain);
}

static struct domain_totals *find_domain(const struct totals *totals, uint32_t serial)
{
    return g_hash_table_lookup(totals->by_serial, GUINT_TO_POINTER(serial));
}

static struct domain_totals *newest_with_id(const struct totals *totals, unsigned id)
{
    for (guint i = totals->in_order->len; i--;) {
        struct domain_totals *domain = totals->in_order->pdata[i];

        if (domain->id == id)
            return domain;
    }
    return NULL;
}

static struct domain_totals *add_domain(struct totals *totals, const struct xen_xcmiss_totals *xen)
{
    struct domain_totals *domain = g_new(struct domain_totals, 1);
    guint at = totals->in_order->len;

    *domain = (struct domain_totals){
        .serial = xen->serial,
        .id = xen->domid,
        .vcpus = g_array_new(FALSE, TRUE, sizeof(struct vcpu_totals)),
    };
    if (domain->serial != IDLE_SERIAL) {
        g_autofree char *name = g_strdup_printf("Domain-%u", domain->id);
        struct domain unnamed = {.serial = domain->serial, .id = domain->id, .name = name};

        memcpy(unnamed.uuid, xen->uuid, sizeof(unnamed.uuid));
        domains_put(totals->domains, &unnamed);
        hypervisor_follow_name(totals->session->hypervisor, domain->id, true);
    }
    while (at && ((struct domain_totals *)totals->in_order->pdata[at - 1])->serial > domain->serial)
        at--;
    g_ptr_array_insert(totals->in_order, at, domain);
    g_hash_table_insert(totals->by_serial, GUINT_TO_POINTER(domain->serial), domain);
    return domain;
}

static void forget_domain(struct totals *totals, guint index)
{
    const struct domain_totals *domain = totals->in_order->pdata[index];
    unsigned id = domain->id;

    if (!totals->keeps_dead)
        g_hash_table_remove(totals->domains, GUINT_TO_POINTER(domain->serial));
    g_hash_table_remove(totals->by_serial, GUINT_TO_POINTER(domain->serial));
    g_ptr_array_remove_index(totals->in_order, index);
    if (!newest_with_id(totals, id))
        hypervisor_follow_name(totals->session->hypervisor, id, false);
}

static void enter_vcpu(void *context, const struct xen_xcmiss_totals *xen,
                       const struct xen_xcmiss_wait_row *rows)
{
    struct totals *totals = context;
    struct domain_totals *domain = find_domain(totals, xen->serial);

    if (!domain)
        domain = add_domain(totals, xen);
    if (xen->vcpu >= domain->vcpus->len)
        g_array_set_size(domain->vcpus, xen->vcpu + 1);

    struct vcpu_totals *vcpu = &g_array_index(domain->vcpus, struct vcpu_totals, xen->vcpu);
    struct tally *now = &vcpu->now;

    domain->seen = true;
    vcpu->counted = true;
    vcpu->version = xen->version;
    now->cpu_ns = xen->cpu_ns;
    now->switches = xen->switches;

    /* These come from two CPUs' clocks, and may step back a little. */
    now->wait_ns = MAX(now->wait_ns, xen->wait_ns);
    now->capped_ns = MAX(now->capped_ns, xen->capped_ns);

    G_STATIC_ASSERT(DISTANCES == XEN_XCMISS_DISTANCES && DISTANCE_FAR == XEN_XCMISS_OTHER_NODE);
    now->migrations = 0;
    for (enum distance distance = 0; distance < DISTANCES; distance++) {
        now->migrations_by[distance] = xen->migrations[distance];
        now->migrations += xen->migrations[distance];
    }
    session_sum_slots(totals->session, xen->counts, now->counts);
    histogram_copy_update(&vcpu->histogram, xen, rows);
}

int totals_update_deaths(struct totals *totals)
{
    struct session *session = totals->session;

    return session_check(
        session, hypervisor_get_deaths(session->hypervisor, session->reader, enter_vcpu, totals));
}

/* The living come first: one that dies meanwhile is then in the log. */
int totals_update(struct totals *totals)
{
    struct session *session = totals->session;
    bool first_pass = !totals->in_order->len;
    int error = hypervisor_get_totals(session->hypervisor, session->reader, first_pass, enter_vcpu,
                                      totals, &totals->updated_at);

    if (session_check(session, error) < 0)
        return -1;
    return totals_update_deaths(totals);
}

static void rename_domain(struct totals *totals, const struct name_change *change)
{
    struct domain_totals *domain = change->serial ? find_domain(totals, change->serial)
                                                  : newest_with_id(totals, change->domid);

    /* The name of a domain that has just died lingers, and is better than none. */
    if (!domain || (!change->serial && domain->named))
        return;

    struct domain renamed = *domains_find(totals->domains, domain->serial);

    renamed.name = change->name;
    domains_put(totals->domains, &renamed);
    domain->named = true;
}

int totals_update_names(struct totals *totals)
{
    struct name_change change;
    bool born = false;

    while (hypervisor_next_name(totals->session->hypervisor, &change)) {
        if (change.domid == NEW_DOMAIN)
            born = true;
        else
            rename_domain(totals, &change);
        g_free(change.name);
    }
    return born && !totals->ended ? totals_update(totals) : 0;
}

int totals_open(struct totals *totals, struct session *session)
{
    *totals = (struct totals){
        .session = session,
        .domains = domains_new(),
        .by_serial = g_hash_table_new(NULL, NULL),
        .in_order = g_ptr_array_new_with_free_func(domain_totals_free),
        .names_fd = hypervisor_watch_names(session->hypervisor),
    };
    return totals_update(totals);
}

void totals_close(struct totals *totals)
{
    g_clear_pointer(&totals->domains, g_hash_table_unref);
    g_clear_pointer(&totals->by_serial, g_hash_table_unref);
    g_clear_pointer(&totals->in_order, g_ptr_array_unref);
}

void totals_set_baseline(struct totals *totals)
{
    g_autoptr(GArray) earlier_waits = g_array_new(FALSE, FALSE, sizeof(struct wait_bucket));

    for (guint i = 0; i < totals->in_order->len; i++) {
        struct domain_totals *domain = totals->in_order->pdata[i];

        domain->seen = false;
        array_foreach (struct vcpu_totals, vcpu, domain->vcpus) {
            vcpu->taken = vcpu->now;
            vcpu->baseline_version = vcpu->version;
            vcpu->in_baseline = vcpu->counted;
            histogram_copy_take(&vcpu->histogram, earlier_waits);
            g_array_set_size(earlier_waits, 0);
        }
    }
}

static uint64_t most_cpu_time(const struct totals *totals)
{
    uint64_t most = 0;

    for (guint i = 0; i < totals->in_order->len; i++) {
        const struct domain_totals *domain = totals->in_order->pdata[i];

        array_foreach (const struct vcpu_totals, vcpu, domain->vcpus)
            most = MAX(most, vcpu->now.cpu_ns - vcpu->taken.cpu_ns);
    }
    return most;
}

static void take_domain(struct domain_totals *domain, struct usage *usage)
{
    domain->seen = false;
    for (guint i = 0; i < domain->vcpus->len; i++) {
        struct vcpu_totals *vcpu = &g_array_index(domain->vcpus, struct vcpu_totals, i);
        struct vcpu_usage entry = {domain->serial, i, .tally = vcpu->now};
        struct tally *tally = &entry.tally;

        if (!vcpu->counted)
            continue;
        tally_subtract(tally, &vcpu->taken);
        tally->cpu_ns = MIN(tally->cpu_ns, usage->elapsed_ns);
        tally->wait_ns = MIN(tally->wait_ns, usage->elapsed_ns - tally->cpu_ns);
        tally->capped_ns =
            MIN(tally->capped_ns, usage->elapsed_ns - tally->cpu_ns - tally->wait_ns);
        tally_add(&vcpu->taken, tally);
        entry.waits = histogram_copy_take(&vcpu->histogram, usage->buckets);
        g_array_append_val(usage->vcpus, entry);
    }
}

/* Whether a dead domain has CPU time left that did not fit its last interval. */
static bool has_surplus(const struct domain_totals *domain)
{
    array_foreach (const struct vcpu_totals, vcpu, domain->vcpus)
        if (vcpu->now.cpu_ns != vcpu->taken.cpu_ns)
            return true;
    return false;
}

static gboolean is_forgotten(void *serial, void *domain G_GNUC_UNUSED, void *by_serial)
{
    return !g_hash_table_contains(by_serial, serial);
}

void totals_drop_dead(struct totals *totals)
{
    g_hash_table_foreach_remove(totals->domains, is_forgotten, totals->by_serial);
}

void totals_take_usage(struct totals *totals, uint64_t elapsed_ns, bool last, struct usage *usage)
{
    usage_reset(usage);
    usage->has_waits = true;
    usage->elapsed_ns = last ? MAX(elapsed_ns, most_cpu_time(totals)) : elapsed_ns;
    totals->ended = last;

    for (guint i = 0; i < totals->in_order->len;) {
        struct domain_totals *domain = totals->in_order->pdata[i];

        if (domain->seen || has_surplus(domain)) {
            take_domain(domain, usage);
            i++;
        } else {
            forget_domain(totals, i);
        }
    }
}

int totals_add_domain(struct totals *totals, uint32_t serial, uint16_t id)
{
    if (find_domain(totals, serial))
        return 0;
    if (totals_update(totals) < 0)
        return -1;
    if (!find_domain(totals, serial))
        add_domain(totals, &(struct xen_xcmiss_totals){.serial = serial, .domid = id});
    return 0;
}

static const struct vcpu_totals *vcpu_of(const struct totals *totals,
                                         const struct xen_xcmiss_record *record)
{
    const struct domain_totals *domain = find_domain(totals, record->serial);

    if (!domain || record->vcpu >= domain->vcpus->len)
        return NULL;
    return &g_array_index(domain->vcpus, struct vcpu_totals, record->vcpu);
}

bool totals_baseline_has(const struct totals *totals, const struct xen_xcmiss_record *record)
{
    const struct vcpu_totals *vcpu = vcpu_of(totals, record);

    return vcpu && vcpu->in_baseline && (int32_t)(record->version - vcpu->baseline_version) <= 0;
}

bool totals_have(const struct totals *totals, const struct xen_xcmiss_record *record)
{
    const struct vcpu_totals *vcpu = vcpu_of(totals, record);

    return vcpu && vcpu->counted && (int32_t)(record->version - vcpu->version) <= 0;
}
