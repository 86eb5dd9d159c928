/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "support/fake_hypervisor.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/fail.h"
#include "model/usage.h"

enum {
    MAX_CPUS = 256,
    IDS = FAKE_IDLE + 1,
    RECORD_SIZE = 128,
    SMALL_RECORD_SIZE = 64, /* For up to four events. */
};

struct fake_domain {
    char *name;
    unsigned vcpu_count;
    struct xen_xcmiss_totals vcpus[];
};

struct fake_cpu {
    char *ring; /* NULL if it has never been online. */
    uint64_t next_seq, time;
    unsigned last_id, last_vcpu;
};

struct hypervisor {
    int names_fd;
    GQueue names;
    bool followed[IDS];
    uint64_t buffer[HYPERVISOR_BUFFER_SIZE / sizeof(uint64_t)];
};

struct fake fake;
static GRecMutex lock;
static struct {
    struct fake_config config;
    struct fake_domain *domains[IDS];
    struct fake_cpu cpus[MAX_CPUS];
    GArray *deaths;
    GSList *watchers;
    GThread *thread;
    uint32_t serial;
    uint64_t time;
    bool tracing;
} host;

#define LOCKED() g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED = g_rec_mutex_locker_new(&lock)

static void free_domain(unsigned id)
{
    if (host.domains[id])
        g_free(host.domains[id]->name);
    g_clear_pointer(&host.domains[id], g_free);
}

static void tell_watchers(unsigned id)
{
    for (GSList *at = host.watchers; at; at = at->next) {
        struct hypervisor *watcher = at->data;

        if (id == NEW_DOMAIN || watcher->followed[id]) {
            g_queue_push_tail(&watcher->names, GUINT_TO_POINTER(id));
            eventfd_write(watcher->names_fd, 1);
        }
    }
}

uint32_t fake_create(unsigned id, const char *name, unsigned vcpus)
{
    LOCKED();
    struct fake_domain *domain = g_malloc0(sizeof(*domain) + vcpus * sizeof(*domain->vcpus));
    uint32_t serial = id == FAKE_IDLE ? 0 : ++host.serial;

    domain->vcpu_count = vcpus;
    for (unsigned i = 0; i < vcpus; i++)
        domain->vcpus[i] = (struct xen_xcmiss_totals){.serial = serial,
                                                      .domid = id,
                                                      .vcpu = i,
                                                      .version = host.config.first_version,
                                                      .uuid = {serial >> 8, serial}};
    host.domains[id] = domain;
    fake_rename(id, name);
    tell_watchers(NEW_DOMAIN);
    return serial;
}

void fake_rename(unsigned id, const char *name)
{
    LOCKED();
    g_free(host.domains[id]->name);
    host.domains[id]->name = g_strdup(name);
    tell_watchers(id);
}

void fake_destroy(unsigned id)
{
    LOCKED();
    g_array_append_vals(host.deaths, host.domains[id]->vcpus, host.domains[id]->vcpu_count);
    fake.info.deaths = host.deaths->len;
    free_domain(id);
    tell_watchers(id);
}

static void write_record(struct fake_cpu *cpu, const struct xen_xcmiss_record *record)
{
    if (!host.tracing)
        return;

    uint64_t *slot =
        (void *)(cpu->ring + cpu->next_seq * fake.info.record_size % fake.info.ring_size);

    __atomic_store_n(slot, 0, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    memcpy(slot + 1, &record->time, MIN(fake.info.record_size, sizeof(*record)) - sizeof(*slot));
    __atomic_store_n(slot, cpu->next_seq++, __ATOMIC_RELEASE);
}

static void start_ring(struct fake_cpu *cpu)
{
    cpu->time = host.time;
    write_record(cpu, &(struct xen_xcmiss_record){.time = cpu->time, .end = XEN_XCMISS_END_START});
}

void fake_online(unsigned cpu)
{
    LOCKED();
    host.cpus[cpu] = (struct fake_cpu){.ring = g_malloc0_n(host.config.ring_records, RECORD_SIZE),
                                       .next_seq = 1,
                                       .last_id = FAKE_IDLE,
                                       .last_vcpu = cpu};
    start_ring(&host.cpus[cpu]);
}

void fake_boot(const struct fake_config *config)
{
    LOCKED();
    for (unsigned id = 0; id < IDS; id++)
        free_domain(id);
    for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++)
        g_free(host.cpus[cpu].ring);
    g_clear_pointer(&host.deaths, g_array_unref);
    memset(&host, 0, sizeof(host));

    host.config = config ? *config : (struct fake_config){0};
    host.config.ring_records = host.config.ring_records ?: 16384;
    host.config.page_entries = host.config.page_entries ?: UINT_MAX;
    host.config.death_log = host.config.death_log ?: 1024;
    host.deaths = g_array_new(FALSE, FALSE, sizeof(struct xen_xcmiss_totals));
    host.thread = g_thread_self();
    host.time = G_USEC_PER_SEC;
    fake = (struct fake){.info = {.vendor = XEN_XCMISS_VENDOR_INTEL,
                                  .family = 6,
                                  .model = 0x55,
                                  .brand = "Fake CPU",
                                  .pmu_version = 4,
                                  .counter_bits = 48,
                                  .nr_cpus = MAX_CPUS,
                                  .counters = 0x7000000ffULL,
                                  .select_mask = 0xff87ffff}};
    fake_create(FAKE_IDLE, NULL, MAX_CPUS);
    for (unsigned cpu = 0; cpu < (host.config.cpus ?: 2); cpu++)
        fake_online(cpu);
}

void fake_run(unsigned cpu, unsigned id, unsigned vcpu, uint64_t ns, uint64_t count, unsigned end)
{
    LOCKED();
    struct fake_cpu *state = &host.cpus[cpu];
    struct xen_xcmiss_totals *totals = &host.domains[id]->vcpus[vcpu];
    struct xen_xcmiss_record record = {.time = state->time += ns,
                                       .serial = totals->serial,
                                       .domid = id,
                                       .vcpu = vcpu,
                                       .version = ++totals->version,
                                       .end = end,
                                       .from_cpu = XEN_XCMISS_NO_CPU};

    host.time = MAX(host.time, state->time);
    state->last_id = id;
    state->last_vcpu = vcpu;
    totals->cpu_ns += ns;
    totals->switches += end != XEN_XCMISS_END_RUNNING;
    for (unsigned slot = 0; slot < fake.info.nr_events; slot++)
        totals->counts[slot] += record.deltas[slot] = (slot + 1) * count;
    write_record(state, &record);
}

void fake_expire(void)
{
    LOCKED();
    fake.info.flags &= ~XEN_XCMISS_INFO_COUNTING;
    fake.readers = fake.info.lease_left_ms = 0;
    host.tracing = false;
}

/* Each CPU catches up with the clock: idle, unless the configuration keeps its vCPU running. */
static void flush(struct xen_xcmiss_op *op)
{
    uint64_t until = host.time + host.config.flush_ns;

    op->time = until;
    for (unsigned number = 0; number < MAX_CPUS; number++) {
        const struct fake_cpu *cpu = &host.cpus[number];
        bool busy = host.config.flush_ns && host.domains[cpu->last_id];

        if (cpu->ring)
            fake_run(number, busy ? cpu->last_id : FAKE_IDLE, busy ? cpu->last_vcpu : number,
                     until - cpu->time, busy, XEN_XCMISS_END_RUNNING);
    }
}

static int join(struct xen_xcmiss_op *op, struct xen_xcmiss_event *events)
{
    struct xen_xcmiss_info *info = &fake.info;

    if (!(info->flags & XEN_XCMISS_INFO_COUNTING)) {
        for (unsigned i = 0; i < op->nr; i++)
            if (info->firmware >> events[i].counter & 1)
                return ENOSPC;
        info->flags |= XEN_XCMISS_INFO_COUNTING;
        info->session++;
        info->nr_events = op->nr;
        info->record_size = op->nr > 4 ? RECORD_SIZE : SMALL_RECORD_SIZE;
        info->ring_size = (uint64_t)host.config.ring_records * info->record_size;
        memcpy(info->events, events, op->nr * sizeof(*events));
    }
    for (struct xen_xcmiss_event *event = events; event < events + op->nr; event++) {
        for (event->slot = 0; event->slot < info->nr_events; event->slot++)
            if (event->select[0] == info->events[event->slot].select[0])
                break;
        if (event->slot == info->nr_events)
            return EBUSY;
    }
    if (op->flags & XEN_XCMISS_JOIN_TRACE && !host.tracing) {
        host.tracing = true;
        for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++)
            if (host.cpus[cpu].ring)
                start_ring(&host.cpus[cpu]);
    }
    op->session = info->session;
    info->lease_left_ms = XEN_XCMISS_LEASE_MS;
    fake.readers++;
    return 0;
}

static void get_info(struct xen_xcmiss_info *info)
{
    if (fake.lease_falls && fake.info.lease_left_ms <= 3000)
        fake_expire();
    else if (fake.info.flags & XEN_XCMISS_INFO_COUNTING)
        fake.info.lease_left_ms += fake.lease_falls ? -3000 : 1;
    *info = fake.info;
}

static void get_cpus(struct xen_xcmiss_op *op, struct xen_xcmiss_cpu *out, unsigned max)
{
    for (op->nr = 0; op->cursor < MAX_CPUS && op->nr < max; op->cursor++)
        if (host.cpus[op->cursor].ring)
            out[op->nr++] = (struct xen_xcmiss_cpu){.cpu = op->cursor,
                                                    .online = 1,
                                                    .ring_mfn = op->cursor + 1,
                                                    .next_seq = host.cpus[op->cursor].next_seq};
    if (op->cursor == MAX_CPUS)
        op->cursor = XEN_XCMISS_DONE;
}

static void get_totals(struct xen_xcmiss_op *op, struct xen_xcmiss_totals *out, unsigned max)
{
    uint32_t vcpu = op->cursor;

    op->nr = 0;
    for (uint64_t id = op->cursor >> 32; id < IDS; id++, vcpu = 0)
        for (; host.domains[id] && vcpu < host.domains[id]->vcpu_count; vcpu++) {
            op->cursor = id << 32 | vcpu;
            if (op->nr == max)
                return;
            if (id != FAKE_IDLE || host.cpus[vcpu].ring)
                out[op->nr++] = host.domains[id]->vcpus[vcpu];
        }
    op->cursor = XEN_XCMISS_DONE;
}

static int get_deaths(struct xen_xcmiss_op *op, struct xen_xcmiss_totals *out, unsigned max)
{
    if (host.deaths->len - op->cursor > host.config.death_log)
        return EOVERFLOW;
    for (op->nr = 0; op->nr < max && op->cursor < host.deaths->len; op->cursor++)
        out[op->nr++] = g_array_index(host.deaths, struct xen_xcmiss_totals, op->cursor);
    return 0;
}

int hypervisor_call(struct hypervisor *hypervisor G_GNUC_UNUSED, struct xen_xcmiss_op *op)
{
    LOCKED();
    void *buffer = (void *)(uintptr_t)op->buffer;
    unsigned max = MIN(op->nr, host.config.page_entries);

    if (fake.before_call && g_thread_self() == host.thread)
        fake.before_call(op);
    switch (op->cmd) {
    case XEN_XCMISS_join:
        return join(op, buffer);
    case XEN_XCMISS_get_cpus:
        get_cpus(op, buffer, max);
        return 0;
    case XEN_XCMISS_get_totals:
        get_totals(op, buffer, max);
        return 0;
    case XEN_XCMISS_get_deaths:
        return get_deaths(op, buffer, max);
    default:
        break;
    }
    if (op->session != fake.info.session || !(fake.info.flags & XEN_XCMISS_INFO_COUNTING))
        return ESTALE;
    if (op->cmd == XEN_XCMISS_renew)
        g_atomic_int_inc(&fake.renewals);
    else if (op->cmd == XEN_XCMISS_flush)
        flush(op);
    else if (!--fake.readers)
        fake_expire();
    return 0;
}

struct hypervisor *hypervisor_open(enum obstacle *obstacle)
{
    struct hypervisor *hypervisor = g_new0(struct hypervisor, 1);

    if (obstacle)
        *obstacle = OBSTACLE_NONE;
    hypervisor->names_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return hypervisor;
}

void hypervisor_close(struct hypervisor *hypervisor)
{
    LOCKED();
    if (!hypervisor)
        return;
    host.watchers = g_slist_remove(host.watchers, hypervisor);
    g_queue_clear(&hypervisor->names);
    close(hypervisor->names_fd);
    g_free(hypervisor);
}

enum obstacle hypervisor_probe(struct hypervisor *hypervisor G_GNUC_UNUSED,
                               struct xen_xcmiss_info *info)
{
    LOCKED();
    get_info(info);
    return OBSTACLE_NONE;
}

void *hypervisor_buffer(struct hypervisor *hypervisor)
{
    return hypervisor->buffer;
}

const void *hypervisor_map(struct hypervisor *hypervisor G_GNUC_UNUSED, uint64_t mfn,
                           size_t size G_GNUC_UNUSED)
{
    fake.mapped_rings++;
    return host.cpus[mfn - 1].ring;
}

void hypervisor_unmap(struct hypervisor *hypervisor G_GNUC_UNUSED,
                      const void *address G_GNUC_UNUSED, size_t size G_GNUC_UNUSED)
{
    fake.mapped_rings--;
}

int hypervisor_watch_names(struct hypervisor *hypervisor)
{
    LOCKED();
    host.watchers = g_slist_prepend(host.watchers, hypervisor);
    return hypervisor->names_fd;
}

bool hypervisor_next_name(struct hypervisor *hypervisor, unsigned *domid)
{
    LOCKED();
    eventfd_t ignored;

    if (g_queue_is_empty(&hypervisor->names)) {
        eventfd_read(hypervisor->names_fd, &ignored);
        return false;
    }
    *domid = GPOINTER_TO_UINT(g_queue_pop_head(&hypervisor->names));
    return true;
}

void hypervisor_follow_name(struct hypervisor *hypervisor, unsigned domid, bool follow)
{
    LOCKED();
    g_assert(hypervisor->followed[domid] != follow);
    hypervisor->followed[domid] = follow;
    fake.followed_names += follow ? 1 : -1;
}

char *hypervisor_domain_name(struct hypervisor *hypervisor G_GNUC_UNUSED, unsigned domid)
{
    LOCKED();
    return host.domains[domid] ? g_strdup(host.domains[domid]->name) : NULL;
}

struct host *hypervisor_describe(struct hypervisor *hypervisor G_GNUC_UNUSED, bool with_domains)
{
    LOCKED();
    struct host *described = host_new();
    struct host_pool *pool = host_add_pool(described);

    described->xen = (struct host_xen){.version = "fake", .build_id = "0"};
    described->cpu.brand = host_text(described, fake.info.brand);
    pool->id = 0;
    pool->name = "Pool-0";
    pool->scheduler = "credit";
    for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++)
        if (host.cpus[cpu].ring)
            *host_add_cpu(described) =
                (struct host_cpu){.id = cpu, .core = cpu, .core_type = "main", .llc_kib = 2048};
    for (unsigned id = 0; with_domains && id < FAKE_IDLE; id++) {
        if (!host.domains[id])
            continue;

        struct host_domain *domain = host_add_domain(described);

        domain->id = id;
        domain->pool = 0;
        domain->name = host_text(described, host.domains[id]->name ?: "");
        domain->uuid = host_text(described, show_uuid(host.domains[id]->vcpus->uuid).text);
    }
    return described;
}

/* The fake has no settings that could have changed. */
int hypervisor_restore(struct hypervisor *hypervisor G_GNUC_UNUSED,
                       const struct host *earlier G_GNUC_UNUSED)
{
    return 0;
}

enum domain_state hypervisor_domain_state(struct hypervisor *hypervisor G_GNUC_UNUSED,
                                          unsigned domid)
{
    LOCKED();

    if (!host.domains[domid])
        return DOMAIN_GONE;
    return fake.state_of ? fake.state_of(domid) : DOMAIN_RUNNING;
}

int hypervisor_pin(struct hypervisor *hypervisor G_GNUC_UNUSED, unsigned domid G_GNUC_UNUSED,
                   unsigned vcpu G_GNUC_UNUSED, const char *hard G_GNUC_UNUSED,
                   const char *soft G_GNUC_UNUSED)
{
    return fail("the fake has no affinities");
}
