/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * audit EVENTS COMMAND...: counts from before the command until after it, in a session of its own.
 * Then, with everything at rest, it prints Xen's totals and what its rings hold, per vCPU. It
 * shares no arithmetic with xcmiss. The rings must be large enough not to wrap.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/fail.h"
#include "session/session.h"

enum {
    MAX_CPUS = 64,
    PAGE = 256
};

static struct hypervisor *xen;
static struct session session;

static void check(bool good, const char *what)
{
    if (good)
        return;
    fprintf(stderr, "audit: %s (%s)\n", what, failure_message());
    exit(1);
}

static unsigned get(unsigned command, uint64_t *cursor)
{
    /* The session's own handle is closed once it has been left. */
    struct session reader = {.hypervisor = xen, .id = session.id};
    int count = session_get(&reader, command, PAGE, cursor);

    check(count >= 0, "Xen refused a read");
    return count;
}

static void get_cpus(struct xen_xcmiss_cpu cpus[MAX_CPUS])
{
    const struct xen_xcmiss_cpu *page = hypervisor_buffer(xen);

    for (unsigned i = get(XEN_XCMISS_get_cpus, &(uint64_t){0}); i--;)
        cpus[page[i].cpu % MAX_CPUS] = page[i];
}

static void add(json_t *object, const char *key, uint64_t value)
{
    json_int_t old = json_integer_value(json_object_get(object, key));

    json_object_set_new(object, key, json_integer(old + (json_int_t)value));
}

static void add_to_vcpu(json_t *vcpus, const struct xen_xcmiss_totals *part)
{
    g_autofree char *key = g_strdup_printf("%u.%u", part->serial, part->vcpu);

    /* The totals list vCPUs that never ran, too. */
    if (!part->cpu_ns && !part->switches && !part->counts[0])
        return;
    if (!json_object_get(vcpus, key))
        json_object_set_new(vcpus, key, json_pack("{si}", "domid", part->domid));

    json_t *sums = json_object_get(vcpus, key);

    add(sums, "cpu_ns", part->cpu_ns);
    add(sums, "switches", part->switches);
    add(sums, "migrations", part->migrations);
    for (unsigned i = 0; i < session.events.count; i++)
        add(sums, session.events.events[i].name, part->counts[i]);
}

static json_t *sum_totals(uint64_t deaths)
{
    const struct xen_xcmiss_totals *page = hypervisor_buffer(xen);
    json_t *vcpus = json_object();
    unsigned count;

    for (uint64_t cursor = 0; cursor != XEN_XCMISS_DONE;)
        for (count = get(XEN_XCMISS_get_totals, &cursor); count--;)
            add_to_vcpu(vcpus, &page[count]);
    while ((count = get(XEN_XCMISS_get_deaths, &deaths)))
        while (count--)
            add_to_vcpu(vcpus, &page[count]);
    return vcpus;
}

static void sum_ring(json_t *vcpus, const struct xen_xcmiss_cpu *cpu, uint64_t seq)
{
    const struct xen_xcmiss_info *info = &session.info;
    const char *ring = hypervisor_map(xen, cpu->ring_mfn, info->ring_size);
    uint64_t time = 0;

    check(ring, "cannot map a ring");
    for (; seq < cpu->next_seq; seq++) {
        const struct xen_xcmiss_record *record =
            (const void *)(ring + seq * info->record_size % info->ring_size);
        struct xen_xcmiss_totals part = {.serial = record->serial,
                                         .domid = record->domid,
                                         .vcpu = record->vcpu,
                                         .cpu_ns = record->time - time,
                                         .switches = record->end < XEN_XCMISS_END_RUNNING,
                                         .migrations = record->from_cpu != XEN_XCMISS_NO_CPU};

        check(record->seq == seq, "a record is missing");
        check(record->time >= time, "time ran backwards");
        time = record->time;
        for (unsigned i = 0; i < session.events.count; i++)
            part.counts[i] = record->deltas[i];
        if (record->end != XEN_XCMISS_END_START)
            add_to_vcpu(vcpus, &part);
    }
}

int main(int argc, char **argv)
{
    struct xen_xcmiss_cpu before[MAX_CPUS] = {0}, after[MAX_CPUS] = {0};
    struct xen_xcmiss_info first, last;
    json_t *records = json_object();
    int status = 0;

    xen = hypervisor_open(NULL);
    check(argc > 2 && xen && !hypervisor_probe(xen, &first), "cannot start");
    check(!(first.flags & XEN_XCMISS_INFO_COUNTING), "somebody else is counting");
    get_cpus(before);

    check(!session_join(&session, argv[1], true), "cannot count");
    check(g_spawn_sync(NULL, argv + 2, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
                       NULL, NULL, NULL, &status, NULL) &&
              !status,
          "the command failed");
    session_leave(&session);

    /* The command may have left a killed reader's lease behind. */
    while (!hypervisor_probe(xen, &last) && (last.flags & XEN_XCMISS_INFO_COUNTING))
        g_usleep(G_USEC_PER_SEC / 10);

    get_cpus(after);
    for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++)
        if (after[cpu].next_seq > MAX(before[cpu].next_seq, 1))
            sum_ring(records, &after[cpu], MAX(before[cpu].next_seq, 1));

    return json_dumpf(json_pack("{soso}", "totals", sum_totals(first.deaths), "records", records),
                      stdout, JSON_SORT_KEYS);
}
