/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/ledger.h"

#include <string.h>

#define TOTALS_PER_CALL (HYPERVISOR_BUFFER_SIZE / sizeof(struct xen_xcmiss_totals))

struct vcpu_account {
    struct tally settled, now; /* A vCPU that the baseline lacks starts from 0. */
    uint32_t baseline_version, version;
    bool in_baseline;
    bool counted; /* `now` and `version` are set. */
    bool final;   /* They come from the log of deaths. */
};

struct account {
    uint32_t serial;
    uint16_t id;
    bool seen; /* Since the last settlement. */
    bool named, name_asked;
    GArray *vcpus; /* struct vcpu_account, by number. */
};

static void account_free(void *data)
{
    struct account *account = data;

    g_array_unref(account->vcpus);
    g_free(account);
}

static struct account *find_account(const struct ledger *ledger, uint32_t serial)
{
    return g_hash_table_lookup(ledger->by_serial, GUINT_TO_POINTER(serial));
}

static struct account *newest_with_id(const struct ledger *ledger, unsigned id)
{
    for (guint i = ledger->accounts->len; i--;) {
        struct account *account = ledger->accounts->pdata[i];

        if (account->id == id)
            return account;
    }
    return NULL;
}

static struct account *add_account(struct ledger *ledger, const struct xen_xcmiss_totals *totals)
{
    struct account *account = g_new(struct account, 1);
    guint at = ledger->accounts->len;

    *account = (struct account){
        .serial = totals->serial,
        .id = totals->domid,
        .name_asked = totals->serial == IDLE_SERIAL,
        .vcpus = g_array_new(FALSE, TRUE, sizeof(struct vcpu_account)),
    };
    if (account->serial != IDLE_SERIAL) {
        g_autofree char *name = g_strdup_printf("Domain-%u", account->id);
        struct domain domain = {.serial = account->serial, .id = account->id, .name = name};

        memcpy(domain.uuid, totals->uuid, sizeof(domain.uuid));
        domains_put(ledger->domains, &domain);
        if (!newest_with_id(ledger, account->id))
            hypervisor_follow_name(ledger->session->hypervisor, account->id, true);
    }
    while (at && ((struct account *)ledger->accounts->pdata[at - 1])->serial > account->serial)
        at--;
    g_ptr_array_insert(ledger->accounts, at, account);
    g_hash_table_insert(ledger->by_serial, GUINT_TO_POINTER(account->serial), account);
    return account;
}

static void forget_account(struct ledger *ledger, guint index)
{
    const struct account *account = ledger->accounts->pdata[index];
    unsigned id = account->id;

    g_hash_table_remove(ledger->domains, GUINT_TO_POINTER(account->serial));
    g_hash_table_remove(ledger->by_serial, GUINT_TO_POINTER(account->serial));
    g_ptr_array_remove_index(ledger->accounts, index);
    if (!newest_with_id(ledger, id))
        hypervisor_follow_name(ledger->session->hypervisor, id, false);
}

static void enter_totals(struct ledger *ledger, const struct xen_xcmiss_totals *totals, bool final)
{
    const struct session *session = ledger->session;
    struct account *account = find_account(ledger, totals->serial) ?: add_account(ledger, totals);

    if (totals->vcpu >= account->vcpus->len)
        g_array_set_size(account->vcpus, totals->vcpu + 1);

    struct vcpu_account *vcpu = &g_array_index(account->vcpus, struct vcpu_account, totals->vcpu);

    account->seen = true;
    if (vcpu->final)
        return;
    vcpu->final = final;
    vcpu->counted = true;
    vcpu->version = totals->version;
    vcpu->now.cpu_ns = totals->cpu_ns;
    vcpu->now.switches = totals->switches;
    vcpu->now.migrations = totals->migrations;
    /* Idle is always runnable. Others' waits come from two clocks, and may step back a little. */
    if (account->serial != IDLE_SERIAL)
        vcpu->now.wait_ns = MAX(vcpu->now.wait_ns, totals->wait_ns);
    for (unsigned i = 0; i < session->events.count; i++)
        vcpu->now.counts[i] = totals->counts[session->slots[i]];
}

static int enter_page(struct ledger *ledger, unsigned command, uint64_t *cursor)
{
    const struct xen_xcmiss_totals *page = hypervisor_buffer(ledger->session->hypervisor);
    int count = session_get(ledger->session, command, TOTALS_PER_CALL, cursor);

    for (int i = 0; i < count; i++)
        enter_totals(ledger, &page[i], command == XEN_XCMISS_get_deaths);
    return count;
}

/* Xenstore knows domains by id, so a name counts only if the id has not passed to another. */
static int ask_name(struct ledger *ledger, struct account *account)
{
    struct session *session = ledger->session;
    const struct xen_xcmiss_totals *holder = hypervisor_buffer(session->hypervisor);
    g_autofree char *name = hypervisor_domain_name(session->hypervisor, account->id);
    struct domain domain = *domains_find(ledger->domains, account->serial);
    uint64_t cursor = (uint64_t)account->id << 32;
    int count = 0;

    account->name_asked = true;
    if (!name || (account->named && !strcmp(name, domain.name)))
        return 0;
    while (!count && cursor != XEN_XCMISS_DONE)
        if ((count = session_get(session, XEN_XCMISS_get_totals, 1, &cursor)) < 0)
            return -1;

    bool taken = count && holder->domid == account->id;

    /* The name of a domain that has just died lingers, and is better than none. */
    if (taken ? holder->serial == account->serial
              : !account->named && newest_with_id(ledger, account->id) == account) {
        domain.name = name;
        domains_put(ledger->domains, &domain);
        account->named = true;
    }
    return 0;
}

int ledger_update_deaths(struct ledger *ledger)
{
    int count;

    do
        count = enter_page(ledger, XEN_XCMISS_get_deaths, &ledger->deaths);
    while (count > 0);
    for (guint i = 0; !count && i < ledger->accounts->len; i++) {
        struct account *account = ledger->accounts->pdata[i];

        if (!account->name_asked)
            count = ask_name(ledger, account);
    }
    return count;
}

/* The living come first: one that dies meanwhile is then in the log. */
int ledger_update(struct ledger *ledger)
{
    for (uint64_t cursor = 0; cursor != XEN_XCMISS_DONE;)
        if (enter_page(ledger, XEN_XCMISS_get_totals, &cursor) < 0)
            return -1;
    return ledger_update_deaths(ledger);
}

int ledger_update_names(struct ledger *ledger)
{
    bool born = false;

    for (unsigned id; hypervisor_next_name(ledger->session->hypervisor, &id);) {
        struct account *account = id == NEW_DOMAIN ? NULL : newest_with_id(ledger, id);

        born |= id == NEW_DOMAIN;
        if (account && ask_name(ledger, account) < 0)
            return -1;
    }
    return born ? ledger_update(ledger) : 0;
}

int ledger_open(struct ledger *ledger, struct session *session)
{
    *ledger = (struct ledger){
        .session = session,
        .domains = domains_new(),
        .by_serial = g_hash_table_new(NULL, NULL),
        .accounts = g_ptr_array_new_with_free_func(account_free),
        .deaths = session->info.deaths,
        .names_fd = hypervisor_watch_names(session->hypervisor),
    };
    /* Now, so that the work of learning names is not part of what is measured. */
    return ledger->names_fd < 0 || ledger_update(ledger) < 0 ? -1 : ledger_update_names(ledger);
}

void ledger_close(struct ledger *ledger)
{
    g_clear_pointer(&ledger->domains, g_hash_table_unref);
    g_clear_pointer(&ledger->by_serial, g_hash_table_unref);
    g_clear_pointer(&ledger->accounts, g_ptr_array_unref);
}

void ledger_set_baseline(struct ledger *ledger)
{
    for (guint i = 0; i < ledger->accounts->len; i++) {
        struct account *account = ledger->accounts->pdata[i];

        account->seen = false;
        for (guint j = 0; j < account->vcpus->len; j++) {
            struct vcpu_account *vcpu = &g_array_index(account->vcpus, struct vcpu_account, j);

            vcpu->settled = vcpu->now;
            vcpu->baseline_version = vcpu->version;
            vcpu->in_baseline = vcpu->counted;
        }
    }
}

static void settle_account(struct account *account, struct usage *usage)
{
    account->seen = false;
    for (guint i = 0; i < account->vcpus->len; i++) {
        struct vcpu_account *vcpu = &g_array_index(account->vcpus, struct vcpu_account, i);
        struct vcpu_usage entry = {account->serial, i, .tally = vcpu->now};

        if (!vcpu->counted)
            continue;
        tally_subtract(&entry.tally, &vcpu->settled);
        vcpu->settled = vcpu->now;
        g_array_append_val(usage->vcpus, entry);
    }
}

void ledger_settle(struct ledger *ledger, struct usage *usage)
{
    usage_reset(usage);
    for (guint i = 0; i < ledger->accounts->len;) {
        struct account *account = ledger->accounts->pdata[i];

        if (account->seen) {
            settle_account(account, usage);
            i++;
        } else {
            forget_account(ledger, i);
        }
    }
}

int ledger_meet(struct ledger *ledger, const struct xen_xcmiss_record *record)
{
    if (find_account(ledger, record->serial))
        return 0;
    if (ledger_update(ledger) < 0)
        return -1;
    if (!find_account(ledger, record->serial))
        add_account(ledger,
                    &(struct xen_xcmiss_totals){.serial = record->serial, .domid = record->domid});
    return 0;
}

static const struct vcpu_account *vcpu_of(const struct ledger *ledger,
                                          const struct xen_xcmiss_record *record)
{
    const struct account *account = find_account(ledger, record->serial);

    return account && record->vcpu < account->vcpus->len
               ? &g_array_index(account->vcpus, struct vcpu_account, record->vcpu)
               : NULL;
}

bool ledger_baseline_has(const struct ledger *ledger, const struct xen_xcmiss_record *record)
{
    const struct vcpu_account *vcpu = vcpu_of(ledger, record);

    return vcpu && vcpu->in_baseline && (int32_t)(record->version - vcpu->baseline_version) <= 0;
}

bool ledger_totals_have(const struct ledger *ledger, const struct xen_xcmiss_record *record)
{
    const struct vcpu_account *vcpu = vcpu_of(ledger, record);

    return vcpu && vcpu->counted && (int32_t)(record->version - vcpu->version) <= 0;
}
