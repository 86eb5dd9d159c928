/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * simulate FILE CPUS GUESTS SWITCHES_PER_SECOND SECONDS SEED [PREFIX]: writes the recording of a
 * made-up host. Its vCPUs sleep, wait, yield and migrate at random, each with a slice length and a
 * miss rate of its own, so that every view of report has work to do. The seed decides all of it.
 */
#include <err.h>
#include <math.h>

#include "base/fail.h"
#include "base/units.h"
#include "recording/writer.h"

enum {
    VCPUS_PER_DOMAIN = 4,
    CPUS_PER_CACHE = 16,
    CPUS_PER_NODE = 64,
    MIGRATION_ODDS = 20, /* One slice in so many. */
    TAGS = 5,
    TURN_SLICES = 4, /* How far one CPU's time may be ahead of another's. */
    /* As the recorder has them. */
    CHUNK_SLICES = 1 << 19,
    CUTS_PER_SECOND = 10,
    /* A domain gets another weight this often, and the whole host is written again. */
    SECONDS_PER_CHANGE = 30,
};

enum {
    CYCLES,
    INSTRUCTIONS,
    REFERENCES,
    MISSES,
    EVENTS
};

struct vcpu {
    struct vcpu_usage totals; /* Since the last checkpoint. */
    GArray *waits;            /* unsigned: twice the bucket, plus 1 after a wake-up. */
    double slice_ns, misses_per_ns;
    uint64_t runnable_ns;
    bool woken;
    unsigned last_cpu;
};

struct cpu {
    GPtrArray *queue; /* Its vCPUs, asleep or not. */
    struct vcpu *running;
    struct slice slice; /* What is left of it. */
    GArray *pieces;     /* struct slice, since the last cut. */
};

static struct {
    unsigned cpu_count, vcpu_count;
    struct cpu *cpus;
    struct vcpu *vcpus; /* Idle's come first, one for each CPU. */
    double slice_ns;    /* The mean. */
    GRand *random;
    const char *prefix;
    GHashTable *domains;
} host;

static void must(int status)
{
    if (status < 0)
        errx(1, "%s", failure_message());
}

/* From a tenth of the mean to nearly three times. */
static double around(double mean)
{
    double unit = g_rand_double(host.random);

    return mean * (0.1 + 2.7 * unit * unit);
}

static unsigned one_of(unsigned count)
{
    return g_rand_int_range(host.random, 0, count);
}

static void put_domain(unsigned id, unsigned weight)
{
    g_autofree char *name = id ? g_strdup_printf("%s%u", host.prefix, id) : g_strdup("Domain-0");

    domains_put(host.domains, &(struct domain){id + 1, id, {id >> 8, id}, .name = name});
    domains_set_share(host.domains, id + 1, (struct domain_share){.weight = weight});
}

static void boot(unsigned guests)
{
    host.vcpu_count = host.cpu_count + (1 + guests) * VCPUS_PER_DOMAIN;
    host.vcpus = g_new0(struct vcpu, host.vcpu_count);
    host.cpus = g_new0(struct cpu, host.cpu_count);
    host.domains = domains_new();
    for (unsigned id = 0; id <= guests; id++)
        put_domain(id, 256);
    for (unsigned i = 0; i < host.cpu_count; i++) {
        host.cpus[i].queue = g_ptr_array_new();
        host.cpus[i].pieces = g_array_new(FALSE, FALSE, sizeof(struct slice));
        host.vcpus[i].totals.vcpu = i;
        host.vcpus[i].waits = g_array_new(FALSE, FALSE, sizeof(unsigned));
    }
    for (unsigned i = 0, cpu = 0; host.cpu_count + i < host.vcpu_count; i++) {
        host.vcpus[host.cpu_count + i] = (struct vcpu){
            .totals = {.serial = 1 + i / VCPUS_PER_DOMAIN, .vcpu = i % VCPUS_PER_DOMAIN},
            .waits = g_array_new(FALSE, FALSE, sizeof(unsigned)),
            .slice_ns = around(host.slice_ns),
            .misses_per_ns = around(0.005),
            .last_cpu = cpu,
        };
        g_ptr_array_add(host.cpus[cpu].queue, &host.vcpus[host.cpu_count + i]);
        cpu = cpu + 1 < host.cpu_count ? cpu + 1 : 0;
    }
}

static struct host *describe(void)
{
    struct host *described = host_new();
    struct host_pool *pool = host_add_pool(described);
    g_autofree char *all_cpus = g_strdup_printf("0-%u", host.cpu_count - 1);

    described->xen.version = "4.17.7";
    described->cpu.brand = "simulated";
    pool->id = 0;
    pool->name = "Pool-0";
    pool->scheduler = "credit";
    for (unsigned i = 0; i < host.cpu_count; i++)
        *host_add_cpu(described) = (struct host_cpu){.id = i,
                                                     .core = i / 2,
                                                     .socket = i / CPUS_PER_NODE,
                                                     .llc = i / CPUS_PER_CACHE,
                                                     .llc_kib = 32768,
                                                     .node = i / CPUS_PER_NODE};
    for (unsigned serial = 1; serial <= g_hash_table_size(host.domains); serial++) {
        const struct domain *domain = domains_find(host.domains, serial);
        struct host_domain *entry = host_add_domain(described);

        entry->id = domain->id;
        entry->pool = 0;
        entry->name = host_text(described, domain->name);
        entry->uuid = host_text(described, show_uuid(domain->uuid).text);
        entry->settings[SETTING_WEIGHT] = domain->share.weight;
        entry->settings[SETTING_CAP] = 0;
        for (unsigned i = 0; i < VCPUS_PER_DOMAIN; i++) {
            struct host_vcpu *vcpu = host_add_vcpu(entry);

            vcpu->hard = vcpu->soft = host_text(described, all_cpus);
        }
    }
    return described;
}

/* Two CPUs exchange a vCPU, so that all keep the same load. */
static void balance(struct cpu *cpu)
{
    struct cpu *other = &host.cpus[one_of(host.cpu_count)];
    void **ours = &cpu->queue->pdata[one_of(cpu->queue->len)];
    void **theirs = &other->queue->pdata[one_of(other->queue->len)];
    void *given = *ours;

    *ours = *theirs;
    *theirs = given;
}

static void count_wait(struct vcpu *vcpu, const struct slice *slice)
{
    struct waits *waits = &vcpu->totals.waits;
    unsigned code = wait_bucket_of(slice->wait_ns) << 1 | slice->woken;

    vcpu->totals.tally.wait_ns += slice->wait_ns;
    for (enum wait_kind kind = 0; kind <= slice->woken; kind++) {
        waits->sum_ns[kind] += slice->wait_ns;
        waits->max_ns[kind] = MAX(waits->max_ns[kind], slice->wait_ns);
    }
    g_array_append_val(vcpu->waits, code);
}

static void start_slice(struct cpu *cpu, struct vcpu *vcpu)
{
    struct slice *slice = &cpu->slice;

    slice->end_ns += 1 + around(vcpu->slice_ns);
    slice->end = one_of(2) ? XEN_XCMISS_END_BLOCKED : one_of(2);
    slice->wait_ns = slice->start_ns - vcpu->runnable_ns;
    slice->woken = vcpu->woken;
    slice->pick = vcpu->woken ? XEN_XCMISS_PICK_BOOST : XEN_XCMISS_PICK_UNDER + one_of(2);
    slice->tag = one_of(TAGS);
    if (vcpu->last_cpu != slice->cpu) {
        slice->from_cpu = vcpu->last_cpu;
        vcpu->totals.tally.migrations++;
    }
    count_wait(vcpu, slice);

    /* Its sleeps are as long as leaves the CPU idle now and then. */
    vcpu->last_cpu = slice->cpu;
    vcpu->woken = slice->end == XEN_XCMISS_END_BLOCKED;
    vcpu->runnable_ns = slice->end_ns + vcpu->woken * around(2 * cpu->queue->len * host.slice_ns);
}

/* The vCPU that has waited longest runs next. */
static void schedule(struct cpu *cpu)
{
    uint64_t now_ns = cpu->slice.end_ns;
    unsigned number = cpu - host.cpus;

    if (!one_of(2 * MIGRATION_ODDS))
        balance(cpu);

    struct vcpu *next = cpu->queue->pdata[0];

    for (guint i = 1; i < cpu->queue->len; i++)
        if (((struct vcpu *)cpu->queue->pdata[i])->runnable_ns < next->runnable_ns)
            next = cpu->queue->pdata[i];
    cpu->slice = (struct slice){now_ns, now_ns, .cpu = number, .from_cpu = XEN_XCMISS_NO_CPU};
    cpu->running = next->runnable_ns < now_ns ? next : &host.vcpus[number];
    cpu->slice.serial = cpu->running->totals.serial;
    cpu->slice.vcpu = cpu->running->totals.vcpu;
    if (cpu->running == next)
        start_slice(cpu, next);
    else
        cpu->slice.end_ns = next->runnable_ns + 1000 + around(5000);
}

/* Records the running slice up to that time. */
static void add_piece(struct cpu *cpu, uint64_t end_ns)
{
    struct tally *tally = &cpu->running->totals.tally;
    struct slice piece = cpu->slice;
    uint64_t ns = end_ns - piece.start_ns;

    if (end_ns < piece.end_ns)
        piece.end = XEN_XCMISS_END_RUNNING;
    piece.end_ns = end_ns;
    piece.counts[CYCLES] = (piece.serial == IDLE_SERIAL ? 0 : 3 * ns) + around(2000);
    piece.counts[INSTRUCTIONS] = around(piece.counts[CYCLES]);
    piece.counts[MISSES] = around(cpu->running->misses_per_ns * ns + 20);
    piece.counts[REFERENCES] = piece.counts[MISSES] + around(3.0 * piece.counts[MISSES]);
    g_array_append_val(cpu->pieces, piece);

    tally->cpu_ns += ns;
    tally->entitled_ns += around(ns);
    tally->switches += piece.end != XEN_XCMISS_END_RUNNING;
    for (unsigned event = 0; event < EVENTS; event++)
        tally->counts[event] += piece.counts[event];
    cpu->slice.start_ns = end_ns;
    cpu->slice.wait_ns = cpu->slice.woken = 0;
    cpu->slice.from_cpu = XEN_XCMISS_NO_CPU;
}

static void run_until_cut(struct writer *writer, uint64_t now_ns, uint64_t cut_ns)
{
    while (now_ns < cut_ns) {
        now_ns = MIN(now_ns + TURN_SLICES * (uint64_t)host.slice_ns, cut_ns);
        for (struct cpu *cpu = host.cpus; cpu < host.cpus + host.cpu_count; cpu++)
            for (; cpu->slice.end_ns < now_ns; schedule(cpu))
                if (cpu->running)
                    add_piece(cpu, cpu->slice.end_ns);
    }
    for (struct cpu *cpu = host.cpus; cpu < host.cpus + host.cpu_count; cpu++) {
        if (cpu->slice.end_ns > cut_ns)
            add_piece(cpu, cut_ns);
        must(writer_add(writer, cpu - host.cpus, 0, (const void *)cpu->pieces->data,
                        cpu->pieces->len));
        g_array_set_size(cpu->pieces, 0);
    }
}

static int compare_codes(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void take_totals(struct vcpu *vcpu, struct usage *usage)
{
    struct wait_bucket bucket = {0};

    g_array_sort(vcpu->waits, compare_codes);
    array_foreach (const unsigned, code, vcpu->waits) {
        bucket.number = *code >> 1;
        bucket.counts[ALL_WAITS]++;
        bucket.counts[WAKEUP_WAITS] += *code & 1;
        if (code + 1 < code_end && code[1] >> 1 == bucket.number)
            continue;
        waits_append(&vcpu->totals.waits, usage->buckets, bucket);
        bucket = (struct wait_bucket){0};
    }
    g_array_append_val(usage->vcpus, vcpu->totals);
    g_array_set_size(vcpu->waits, 0);
    vcpu->totals = (struct vcpu_usage){.serial = vcpu->totals.serial, .vcpu = vcpu->totals.vcpu};
}

static void checkpoint(struct writer *writer, const struct host *described, uint64_t now_ns,
                       bool last)
{
    struct usage usage;

    usage_init(&usage);
    usage.elapsed_ns = now_ns - writer_progress(writer)->elapsed_ns;
    usage.has_waits = usage.has_entitlements = true;
    for (unsigned i = 0; i < host.vcpu_count; i++)
        take_totals(&host.vcpus[i], &usage);
    must(writer_checkpoint(writer, &(struct checkpoint){&usage, host.domains, described,
                                                        last ? ENDED_AS_ASKED : NULL, 0}));
    usage_free(&usage);
}

static void record(struct output *output, unsigned cuts)
{
    static const char *const names[EVENTS] = {"cycles", "instructions", "llc-references",
                                              "llc-misses"};
    const uint64_t cut_ns = NS_PER_SECOND / CUTS_PER_SECOND;
    struct event_set events = {.count = EVENTS};
    g_autoptr(Host) described = describe();

    for (unsigned i = 0; i < EVENTS; i++)
        events.events[i] = (struct event){
            .name = names[i],
            .portable = names[i],
            .select = {XEN_XCMISS_SELECT_USR | XEN_XCMISS_SELECT_OS | i},
        };

    struct writer *writer = writer_open(output, &events, described, UINT64_MAX);

    must(writer ? 0 : -1);
    for (unsigned cut = 1; cut <= cuts; cut++) {
        run_until_cut(writer, (cut - 1) * cut_ns, cut * cut_ns);
        if (cut % (SECONDS_PER_CHANGE * CUTS_PER_SECOND) == 0) {
            put_domain(one_of(g_hash_table_size(host.domains)), 1 + one_of(1024));
            host_unref(described);
            described = describe();
        }
        if (cut % CUTS_PER_SECOND == 0 || cut == cuts ||
            writer_progress(writer)->pending_slices >= CHUNK_SLICES)
            checkpoint(writer, described, cut * cut_ns, cut == cuts);
    }
    writer_free(writer);
}

int main(int argc, char **argv)
{
    struct output output;

    if (argc != 7 && argc != 8)
        errx(2, "usage: simulate FILE CPUS GUESTS SWITCHES_PER_SECOND SECONDS SEED [PREFIX]");

    unsigned guests = atoi(argv[3]);

    host.cpu_count = atoi(argv[2]);
    if (!host.cpu_count || host.cpu_count > (1 + guests) * VCPUS_PER_DOMAIN)
        errx(2, "each CPU needs a vCPU, and a domain has %d", VCPUS_PER_DOMAIN);
    host.slice_ns = host.cpu_count * 1e9 / atof(argv[4]);
    host.random = g_rand_new_with_seed(atoi(argv[6]));
    host.prefix = argc == 8 ? argv[7] : "guest-";
    boot(guests);
    must(output_open(&output, argv[1], OUTPUT_STREAM | OUTPUT_REPLACE));
    record(&output, lround(atof(argv[5]) * CUTS_PER_SECOND));
    must(output_commit(&output));
    return 0;
}
