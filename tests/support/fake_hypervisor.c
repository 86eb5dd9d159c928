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
    ROWS = XEN_XCMISS_WAIT_ROWS,
};

struct fake_vcpu {
    struct xen_xcmiss_totals totals;
    struct xen_xcmiss_wait_row *rows; /* NULL until it has waited. */
    bool waited;
    unsigned cpu;
};

struct fake_domain {
    char *name;
    unsigned vcpu_count;
    struct fake_vcpu vcpus[];
};

struct fake_cpu {
    struct xen_xcmiss_record *ring; /* NULL if it has never been online. */
    struct xen_xcmiss_extension *extension;
    uint64_t next_seq, time;
    unsigned last_id, last_vcpu;
};

struct fake_reader {
    struct xen_xcmiss_reader public;
    guint next_death;
};

struct hypervisor {
    int names_fd;
    GQueue changes; /* Of domain ids. */
    bool followed[IDS];
};

struct fake fake;
static GRecMutex lock;
static struct {
    struct fake_config config;
    struct fake_domain *domains[IDS];
    struct fake_cpu cpus[MAX_CPUS];
    GArray *deaths; /* struct fake_vcpu */
    struct fake_reader readers[XEN_XCMISS_MAX_READERS];
    uint32_t last_reader;
    GSList *watchers;
    GThread *thread;
    uint32_t serial;
    uint64_t time;
    bool tracing;
} host;

#define LOCKED() g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED = g_rec_mutex_locker_new(&lock)

static void free_domain(unsigned id)
{
    if (!host.domains[id])
        return;
    for (unsigned i = 0; i < host.domains[id]->vcpu_count; i++)
        g_free(host.domains[id]->vcpus[i].rows);
    g_free(host.domains[id]->name);
    g_clear_pointer(&host.domains[id], g_free);
}

static void tell_watchers(unsigned id)
{
    for (GSList *at = host.watchers; at; at = at->next) {
        struct hypervisor *watcher = at->data;

        if (id == NEW_DOMAIN || watcher->followed[id]) {
            g_queue_push_tail(&watcher->changes, GUINT_TO_POINTER(id));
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
        domain->vcpus[i].totals = (struct xen_xcmiss_totals){.serial = serial,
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
    for (unsigned i = 0; i < host.domains[id]->vcpu_count; i++)
        host.domains[id]->vcpus[i].rows = NULL;
    free_domain(id);
    tell_watchers(id);
}

static void write_record(struct fake_cpu *cpu, struct xen_xcmiss_record record,
                         const uint64_t deltas[XEN_XCMISS_MAX_SLOTS])
{
    uint64_t index = cpu->next_seq % host.config.ring_records;

    if (!host.tracing)
        return;
    memcpy(record.deltas, deltas, sizeof(record.deltas));
    memcpy(&cpu->ring[index].version, &record.version, sizeof(record) - sizeof(record.seq));
    if (fake.info.nr_events > XEN_XCMISS_RECORD_SLOTS)
        memcpy(cpu->extension[index].deltas, deltas + XEN_XCMISS_RECORD_SLOTS,
               sizeof(cpu->extension->deltas));
    __atomic_store_n(&cpu->ring[index].seq, cpu->next_seq++, __ATOMIC_RELEASE);
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

static void start_ring(struct fake_cpu *cpu)
{
    cpu->time = host.time;
    write_record(cpu, (struct xen_xcmiss_record){.time = cpu->time, .flags = XEN_XCMISS_END_START},
                 (uint64_t[XEN_XCMISS_MAX_SLOTS]){0});
}

void fake_online(unsigned number)
{
    LOCKED();
    struct fake_cpu *cpu = &host.cpus[number];
    unsigned records = host.config.ring_records;

    *cpu = (struct fake_cpu){.ring = g_new0(struct xen_xcmiss_record, records),
                             .extension = g_new0(struct xen_xcmiss_extension, records),
                             .next_seq = host.config.first_seq ?: 1,
                             .last_id = FAKE_IDLE,
                             .last_vcpu = number};
    for (uint64_t back = 1; back <= records && back < cpu->next_seq; back++)
        cpu->ring[(cpu->next_seq - back) % records].seq = cpu->next_seq - back;
    start_ring(cpu);
}

static void clear_death(void *vcpu)
{
    g_free(((struct fake_vcpu *)vcpu)->rows);
}

void fake_boot(const struct fake_config *config)
{
    LOCKED();
    for (unsigned id = 0; id < IDS; id++)
        free_domain(id);
    for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++) {
        g_free(host.cpus[cpu].ring);
        g_free(host.cpus[cpu].extension);
    }
    g_clear_pointer(&host.deaths, g_array_unref);
    memset(&host, 0, sizeof(host));

    host.config = config ? *config : (struct fake_config){0};
    host.config.ring_records = host.config.ring_records ?: 16384;
    host.config.page_entries = host.config.page_entries ?: UINT_MAX;
    host.config.death_log = host.config.death_log ?: 1024;
    host.deaths = g_array_new(FALSE, FALSE, sizeof(struct fake_vcpu));
    g_array_set_clear_func(host.deaths, clear_death);
    host.thread = g_thread_self();
    host.time = G_USEC_PER_SEC;
    fake = (struct fake){.info = {.vendor = XEN_XCMISS_VENDOR_INTEL,
                                  .family = 6,
                                  .model = 0x55,
                                  .brand = "Fake CPU",
                                  .pmu_version = 4,
                                  .counter_bits = 48,
                                  .nr_cpus = MAX_CPUS,
                                  .counters = 0x3000000ffULL,
                                  .select_mask = 0xff87ffff}};
    fake.info.ring_size = host.config.ring_records * sizeof(struct xen_xcmiss_record);
    fake_create(FAKE_IDLE, NULL, MAX_CPUS);
    for (unsigned cpu = 0; cpu < (host.config.cpus ?: 2); cpu++)
        fake_online(cpu);
}

void fake_wait(unsigned id, unsigned vcpu, uint64_t ns, bool woken)
{
    LOCKED();
    struct fake_vcpu *state = &host.domains[id]->vcpus[vcpu];

    state->waited = true;
    state->totals.wait_ns += ns;
    state->totals.waiting_ns += ns;
    state->totals.waiting_kind = woken;
}

static void count_wait(struct fake_vcpu *vcpu, struct xen_xcmiss_record *record)
{
    struct xen_xcmiss_totals *totals = &vcpu->totals;
    unsigned kind = totals->waiting_kind;
    uint64_t ns = totals->waiting_ns;
    unsigned bucket = MIN(wait_bucket_of(ns / 32), XEN_XCMISS_WAIT_BUCKETS - 1);

    if (!vcpu->rows) {
        vcpu->rows = g_new0(struct xen_xcmiss_wait_row, ROWS);
        for (unsigned row = 0; row < ROWS; row++)
            vcpu->rows[row].first_bucket = row * XEN_XCMISS_ROW_BUCKETS;
    }
    vcpu->rows[bucket / XEN_XCMISS_ROW_BUCKETS].counts[bucket % XEN_XCMISS_ROW_BUCKETS][kind]++;
    vcpu->waited = false;
    totals->nr_rows = ROWS;
    totals->wait_sum_ns[kind] += ns;
    totals->wait_max_ns[kind] = MAX(totals->wait_max_ns[kind], ns);
    totals->waiting_ns = 0;
    record->wait_ns_low = ns;
    record->wait_ns_high = ns >> 32;
    record->flags |= kind * XEN_XCMISS_RECORD_WOKE;
}

void fake_run(unsigned cpu, unsigned id, unsigned vcpu, uint64_t ns, uint64_t count, unsigned end)
{
    LOCKED();
    struct fake_cpu *state = &host.cpus[cpu];
    struct fake_vcpu *running = &host.domains[id]->vcpus[vcpu];
    struct xen_xcmiss_totals *totals = &running->totals;
    uint64_t deltas[XEN_XCMISS_MAX_SLOTS] = {0};
    struct xen_xcmiss_record record = {.time = state->time += ns,
                                       .serial = totals->serial,
                                       .vcpu = vcpu,
                                       .version = ++totals->version,
                                       .flags = end,
                                       .from_cpu = XEN_XCMISS_NO_CPU};

    host.time = MAX(host.time, state->time);
    running->cpu = cpu;
    state->last_id = id;
    state->last_vcpu = vcpu;
    totals->cpu_ns += ns;
    totals->switches += end != XEN_XCMISS_END_RUNNING;
    if (running->waited)
        count_wait(running, &record);
    for (unsigned slot = 0; slot < fake.info.nr_events; slot++)
        totals->counts[slot] += deltas[slot] = (slot + 1) * count;
    write_record(state, record, deltas);
}

void fake_expire(void)
{
    LOCKED();
    memset(host.readers, 0, sizeof(host.readers));
    fake.info.flags &= ~XEN_XCMISS_INFO_COUNTING;
    fake.readers = fake.info.nr_events = 0;
    host.tracing = false;
}

static void announce(enum fake_call call)
{
    if (fake.before_call && g_thread_self() == host.thread)
        fake.before_call(call);
}

/* With id 0, finds a free entry. */
static struct fake_reader *find_reader(uint32_t id)
{
    for (unsigned i = 0; i < XEN_XCMISS_MAX_READERS; i++)
        if (host.readers[i].public.id == id)
            return &host.readers[i];
    return NULL;
}

/* Each CPU catches up with the clock: idle, unless the configuration keeps its vCPU running. */
int hypervisor_flush(struct hypervisor *hypervisor G_GNUC_UNUSED, uint32_t reader, uint64_t *time)
{
    LOCKED();
    announce(FAKE_FLUSH);
    if (!find_reader(reader))
        return ESTALE;
    *time = host.time + host.config.flush_ns;
    for (unsigned number = 0; number < MAX_CPUS; number++) {
        const struct fake_cpu *cpu = &host.cpus[number];
        bool busy = host.config.flush_ns && host.domains[cpu->last_id];

        if (cpu->ring)
            fake_run(number, busy ? cpu->last_id : FAKE_IDLE, busy ? cpu->last_vcpu : number,
                     *time - cpu->time, busy, XEN_XCMISS_END_RUNNING);
    }
    return 0;
}

/* Unlike Xen, it frees no slot until the last reader has left. */
int hypervisor_join(struct hypervisor *hypervisor G_GNUC_UNUSED, struct xen_xcmiss_event *events,
                    unsigned count, bool trace, uint32_t *reader)
{
    LOCKED();
    struct xen_xcmiss_info *info = &fake.info;
    unsigned slots = 0;

    announce(FAKE_JOIN);
    for (unsigned i = 0; i < count; i++)
        if (info->firmware >> events[i].counter & 1)
            return ENOSPC;
    for (struct xen_xcmiss_event *event = events; event < events + count; event++) {
        for (event->slot = 0; event->slot < info->nr_events; event->slot++)
            if (event->select[0] == info->events[event->slot].select[0])
                break;
        if (event->slot == info->nr_events)
            info->events[info->nr_events++] = *event;
        slots |= 1U << event->slot;
    }
    info->flags |= XEN_XCMISS_INFO_COUNTING;
    if (trace && !host.tracing) {
        host.tracing = true;
        for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++)
            if (host.cpus[cpu].ring)
                start_ring(&host.cpus[cpu]);
    }
    *reader = ++host.last_reader;
    *find_reader(0) = (struct fake_reader){{.id = *reader, .slots = slots, .owner.pid = getpid()},
                                           host.deaths->len};
    fake.readers++;
    return 0;
}

int hypervisor_renew(struct hypervisor *hypervisor G_GNUC_UNUSED, uint32_t reader)
{
    LOCKED();
    announce(FAKE_OTHER_CALL);
    return find_reader(reader) ? 0 : ESTALE;
}

int hypervisor_leave(struct hypervisor *hypervisor G_GNUC_UNUSED, uint32_t reader)
{
    LOCKED();
    if (!find_reader(reader))
        return ESTALE;
    find_reader(reader)->public.id = 0;
    if (!--fake.readers)
        fake_expire();
    return 0;
}

int hypervisor_get_readers(struct hypervisor *hypervisor G_GNUC_UNUSED, GArray *readers)
{
    LOCKED();
    g_array_set_size(readers, 0);
    for (unsigned i = 0; i < XEN_XCMISS_MAX_READERS; i++)
        if (host.readers[i].public.id)
            g_array_append_val(readers, host.readers[i].public);
    return 0;
}

int hypervisor_get_cpus(struct hypervisor *hypervisor G_GNUC_UNUSED, GArray *cpus)
{
    LOCKED();
    announce(FAKE_OTHER_CALL);
    g_array_set_size(cpus, 0);
    for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++) {
        struct xen_xcmiss_cpu entry = {.cpu = cpu,
                                       .online = 1,
                                       .ring_mfn = 1 + cpu,
                                       .extension_mfn = 1 + MAX_CPUS + cpu,
                                       .next_seq = host.cpus[cpu].next_seq};

        if (host.cpus[cpu].ring)
            g_array_append_val(cpus, entry);
    }
    return 0;
}

int hypervisor_get_totals(struct hypervisor *hypervisor G_GNUC_UNUSED, uint32_t reader,
                          bool all_rows G_GNUC_UNUSED, vcpu_sink *sink, void *context,
                          uint64_t *time)
{
    LOCKED();
    unsigned given = 0;

    announce(FAKE_FIRST_TOTALS);
    if (!find_reader(reader))
        return ESTALE;
    for (unsigned id = 0; id < IDS; id++) {
        for (unsigned i = 0; host.domains[id] && i < host.domains[id]->vcpu_count; i++) {
            const struct fake_vcpu *vcpu = &host.domains[id]->vcpus[i];

            if (id == FAKE_IDLE && !host.cpus[i].ring)
                continue;
            sink(context, &vcpu->totals, vcpu->rows);
            if (++given % host.config.page_entries == 0)
                announce(FAKE_FURTHER_TOTALS);
        }
    }
    *time = host.time;
    return 0;
}

int hypervisor_get_deaths(struct hypervisor *hypervisor G_GNUC_UNUSED, uint32_t reader,
                          vcpu_sink *sink, void *context)
{
    LOCKED();
    announce(FAKE_OTHER_CALL);

    struct fake_reader *state = find_reader(reader);

    if (!state)
        return ESTALE;
    if (host.deaths->len - state->next_death > host.config.death_log)
        return EOVERFLOW;
    while (state->next_death < host.deaths->len) {
        const struct fake_vcpu *vcpu =
            &g_array_index(host.deaths, struct fake_vcpu, state->next_death++);

        sink(context, &vcpu->totals, vcpu->rows);
    }
    return 0;
}

/* The fake has neither counter access nor sampling. */
int hypervisor_allow_access(struct hypervisor *hypervisor G_GNUC_UNUSED,
                            uint32_t reader G_GNUC_UNUSED, unsigned domid G_GNUC_UNUSED,
                            const struct xen_xcmiss_label *labels G_GNUC_UNUSED,
                            unsigned count G_GNUC_UNUSED)
{
    return EOPNOTSUPP;
}

int hypervisor_revoke_access(struct hypervisor *hypervisor G_GNUC_UNUSED,
                             unsigned domid G_GNUC_UNUSED)
{
    return EOPNOTSUPP;
}

int hypervisor_get_access(struct hypervisor *hypervisor G_GNUC_UNUSED,
                          GArray *domains G_GNUC_UNUSED)
{
    return EOPNOTSUPP;
}

int hypervisor_start_sampling(struct hypervisor *hypervisor G_GNUC_UNUSED,
                              uint32_t reader G_GNUC_UNUSED,
                              const struct xen_xcmiss_event *terms G_GNUC_UNUSED,
                              unsigned count G_GNUC_UNUSED, uint32_t period G_GNUC_UNUSED)
{
    return EOPNOTSUPP;
}

int hypervisor_stop_sampling(struct hypervisor *hypervisor G_GNUC_UNUSED,
                             uint32_t reader G_GNUC_UNUSED,
                             struct xen_xcmiss_sampling_losses *losses G_GNUC_UNUSED)
{
    return EOPNOTSUPP;
}

int hypervisor_get_samples(struct hypervisor *hypervisor G_GNUC_UNUSED,
                           uint32_t reader G_GNUC_UNUSED, GArray *samples G_GNUC_UNUSED)
{
    return EOPNOTSUPP;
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
    g_queue_clear(&hypervisor->changes);
    close(hypervisor->names_fd);
    g_free(hypervisor);
}

enum obstacle hypervisor_probe(struct hypervisor *hypervisor G_GNUC_UNUSED,
                               struct xen_xcmiss_info *info)
{
    LOCKED();
    *info = fake.info;
    return OBSTACLE_NONE;
}

const void *hypervisor_map(struct hypervisor *hypervisor G_GNUC_UNUSED, uint64_t mfn,
                           size_t size G_GNUC_UNUSED)
{
    fake.mapped_rings++;
    if (mfn > MAX_CPUS)
        return host.cpus[mfn - 1 - MAX_CPUS].extension;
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
    tell_watchers(NEW_DOMAIN);
    return hypervisor->names_fd;
}

bool hypervisor_next_name(struct hypervisor *hypervisor, struct name_change *change)
{
    LOCKED();
    if (fake.xenstore_hangs)
        return false;
    while (!g_queue_is_empty(&hypervisor->changes)) {
        unsigned id = GPOINTER_TO_UINT(g_queue_pop_head(&hypervisor->changes));

        *change = (struct name_change){.domid = id};
        if (id == NEW_DOMAIN)
            return true;
        if (host.domains[id] && host.domains[id]->name) {
            change->serial = host.domains[id]->vcpus->totals.serial;
            change->name = g_strdup(host.domains[id]->name);
            return true;
        }
    }
    eventfd_read(hypervisor->names_fd, &(eventfd_t){0});
    return false;
}

void hypervisor_follow_name(struct hypervisor *hypervisor, unsigned domid, bool follow)
{
    LOCKED();
    fake.followed_names += follow - hypervisor->followed[domid];
    hypervisor->followed[domid] = follow;
    tell_watchers(domid);
}

void hypervisor_set_patience(struct hypervisor *hypervisor G_GNUC_UNUSED,
                             gint64 microseconds G_GNUC_UNUSED)
{
}

bool hypervisor_await_names(struct hypervisor *hypervisor G_GNUC_UNUSED)
{
    return !fake.xenstore_hangs;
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
        domain->uuid = host_text(described, show_uuid(host.domains[id]->vcpus->totals.uuid).text);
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

int hypervisor_vcpu_cpu(struct hypervisor *hypervisor G_GNUC_UNUSED, unsigned domid, unsigned vcpu)
{
    LOCKED();
    const struct fake_domain *domain = host.domains[domid];

    return domain && vcpu < domain->vcpu_count ? (int)domain->vcpus[vcpu].cpu : UNKNOWN;
}

int hypervisor_pin(struct hypervisor *hypervisor G_GNUC_UNUSED, unsigned domid G_GNUC_UNUSED,
                   unsigned vcpu G_GNUC_UNUSED, const char *hard G_GNUC_UNUSED,
                   const char *soft G_GNUC_UNUSED)
{
    return fail("the fake has no affinities");
}
