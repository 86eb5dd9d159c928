/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * audit EVENTS COMMAND...: as the first reader, counts from before the command until after it. Then
 * it prints, per vCPU, Xen's totals, the records up to those, and all records until counting
 * stopped. It shares no arithmetic with xcmiss. The rings must be large enough not to wrap.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "session/session.h"

static struct hypervisor *xen;
static struct session session;
static json_t *versions; /* Of each vCPU's totals. */
static json_t *records, *all_records;

static void check(bool good, const char *what)
{
    if (good)
        return;
    fprintf(stderr, "audit: %s (%s)\n", what, failure_message());
    exit(1);
}

static GArray *get_cpus(void)
{
    GArray *cpus = g_array_new(FALSE, FALSE, sizeof(struct xen_xcmiss_cpu));

    check(!hypervisor_get_cpus(xen, cpus), "Xen does not list its CPUs");
    return cpus;
}

static uint64_t first_seq(const GArray *cpus, unsigned number)
{
    array_foreach (const struct xen_xcmiss_cpu, cpu, cpus)
        if (cpu->cpu == number)
            return cpu->next_seq;
    return 1;
}

static void add(json_t *object, const char *key, uint64_t value)
{
    json_int_t old = json_integer_value(json_object_get(object, key));

    json_object_set_new(object, key, json_integer(old + (json_int_t)value));
}

static void add_to_vcpu(json_t *vcpus, const char *key, const struct xen_xcmiss_totals *part)
{
    /* The totals list vCPUs that never ran, too. */
    if (!part->cpu_ns)
        return;
    if (!json_object_get(vcpus, key))
        json_object_set_new(vcpus, key, json_object());

    json_t *sums = json_object_get(vcpus, key);

    add(sums, "cpu_ns", part->cpu_ns);
    add(sums, "switches", part->switches);
    add(sums, "other_wait_ns", part->wait_sum_ns[XEN_XCMISS_WAIT_OTHER]);
    add(sums, "wakeup_wait_ns", part->wait_sum_ns[XEN_XCMISS_WAIT_WAKEUP]);
    for (unsigned i = 0; i < XEN_XCMISS_DISTANCES; i++)
        add(sums, "migrations", part->migrations[i]);
    for (unsigned i = 0; i < session.events.count; i++)
        for (unsigned slot = 0; slot < XEN_XCMISS_MAX_SLOTS; slot++)
            if (session.slots[i] >> slot & 1)
                add(sums, session.events.events[i].name, part->counts[slot]);
}

static void add_totals(void *vcpus, const struct xen_xcmiss_totals *totals,
                       const struct xen_xcmiss_wait_row *rows G_GNUC_UNUSED)
{
    g_autofree char *key = g_strdup_printf("%u.%u", totals->serial, totals->vcpu);

    json_object_set_new(versions, key, json_integer(totals->version));
    add_to_vcpu(vcpus, key, totals);
}

static void sum_ring(const struct xen_xcmiss_cpu *cpu, uint64_t seq)
{
    uint64_t size = session.info.ring_size, time = 0;
    const struct xen_xcmiss_record *ring = hypervisor_map(xen, cpu->ring_mfn, size);
    const struct xen_xcmiss_extension *extension =
        cpu->extension_mfn ? hypervisor_map(xen, cpu->extension_mfn, size) : NULL;

    check(ring, "cannot map a ring");
    for (; seq < cpu->next_seq; seq++) {
        uint64_t index = seq % (size / sizeof(*ring));
        const struct xen_xcmiss_record *record = &ring[index];
        unsigned end = record->flags & XEN_XCMISS_RECORD_END;
        g_autofree char *key = g_strdup_printf("%u.%u", record->serial, record->vcpu);
        struct xen_xcmiss_totals part = {.cpu_ns = record->time - time,
                                         .switches = end < XEN_XCMISS_END_RUNNING,
                                         .migrations = {record->from_cpu != XEN_XCMISS_NO_CPU}};

        check(record->seq == seq, "a record is missing");
        check(record->time > time || end == XEN_XCMISS_END_START, "time stood still");
        time = record->time;
        part.wait_sum_ns[!!(record->flags & XEN_XCMISS_RECORD_WOKE)] =
            (uint64_t)record->wait_ns_high << 32 | record->wait_ns_low;
        memcpy(part.counts, record->deltas, sizeof(record->deltas));
        if (extension)
            memcpy(part.counts + XEN_XCMISS_RECORD_SLOTS, extension[index].deltas,
                   sizeof(extension->deltas));
        if (end == XEN_XCMISS_END_START)
            continue;
        add_to_vcpu(all_records, key, &part);
        if (record->version <= json_integer_value(json_object_get(versions, key)))
            add_to_vcpu(records, key, &part);
    }
}

int main(int argc, char **argv)
{
    json_t *totals = json_object();
    struct xen_xcmiss_info info;
    int status = 0;
    uint64_t time;

    versions = json_object();
    records = json_object();
    all_records = json_object();
    xen = hypervisor_open(NULL);
    check(argc > 2 && xen && !hypervisor_probe(xen, &info), "cannot start");
    check(!(info.flags & XEN_XCMISS_INFO_COUNTING), "somebody else is counting");

    g_autoptr(GArray) before = get_cpus();

    check(!session_join(&session, argv[1], true), "cannot count");
    check(g_spawn_sync(NULL, argv + 2, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
                       NULL, NULL, NULL, &status, NULL) &&
              !status,
          "the command failed");

    check(!hypervisor_flush(xen, session.reader, &time), "Xen refused a flush");
    check(!hypervisor_get_totals(xen, session.reader, true, add_totals, totals, &time),
          "no totals");
    check(!hypervisor_get_deaths(xen, session.reader, add_totals, totals), "no deaths");
    session_leave(&session);

    g_autoptr(GArray) after = get_cpus();

    array_foreach (const struct xen_xcmiss_cpu, cpu, after)
        if (cpu->next_seq > first_seq(before, cpu->cpu))
            sum_ring(cpu, first_seq(before, cpu->cpu));
    return json_dumpf(
        json_pack("{sososo}", "totals", totals, "records", records, "all_records", all_records),
        stdout, JSON_SORT_KEYS);
}
