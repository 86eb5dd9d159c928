/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Our sysctl: a function for each of its commands. */
#include <errno.h>
#include <string.h>

#include "hypervisor/handle.h"

#include <xcmiss-ctl.h>

enum {
    HOTPLUG_RETRIES = 500,
    HOTPLUG_WAIT_US = 10000,
    TOTALS_PER_CALL = 256,
};

/* How the buffer is laid out for a listing of vCPUs. */
struct vcpu_buffer {
    struct xen_xcmiss_totals totals[TOTALS_PER_CALL];
    struct xen_xcmiss_wait_row rows[];
};

static int call(struct hypervisor *hypervisor, unsigned command, struct xen_xcmiss_op *op)
{
    op->magic = XEN_XCMISS_MAGIC;
    op->version = XEN_XCMISS_ABI_VERSION;
    op->cmd = command;
    for (unsigned tries = 0;; tries++) {
        struct xen_sysctl sysctl = {.cmd = XEN_SYSCTL_xcmiss_op};

        G_STATIC_ASSERT(sizeof(*op) <= sizeof(sysctl.u));
        memcpy(&sysctl.u, op, sizeof(*op));

        int error = xc_sysctl(hypervisor->xc, &sysctl) ? errno : 0;

        if (error != EAGAIN || tries == HOTPLUG_RETRIES) {
            memcpy(op, &sysctl.u, sizeof(*op));
            return error;
        }
        g_usleep(HOTPLUG_WAIT_US);
    }
}

int get_info(struct hypervisor *hypervisor, struct xen_xcmiss_info *info, unsigned *xen_abi)
{
    struct xen_xcmiss_op op = {.u.get_info.info.p = hypervisor->buffer};
    int error = call(hypervisor, XEN_XCMISS_get_info, &op);

    *info = error ? (struct xen_xcmiss_info){0} : *op.u.get_info.info.p;
    *xen_abi = op.version;
    return error;
}

int hypervisor_get_cpus(struct hypervisor *hypervisor, GArray *cpus)
{
    struct xen_xcmiss_op op = {0};
    struct xen_xcmiss_get_cpus *get = &op.u.get_cpus;

    g_array_set_size(cpus, 0);
    get->cpus.p = hypervisor->buffer;
    get->max_cpus = BUFFER_SIZE / sizeof(*get->cpus.p);
    for (; get->first != XEN_XCMISS_DONE; get->first = get->next) {
        int error = call(hypervisor, XEN_XCMISS_get_cpus, &op);

        if (error)
            return error;
        g_array_append_vals(cpus, get->cpus.p, get->nr_cpus);
    }
    return 0;
}

int hypervisor_join(struct hypervisor *hypervisor, struct xen_xcmiss_event *events, unsigned count,
                    bool trace, uint32_t *reader)
{
    struct xen_xcmiss_op op = {.u.join = {.events.p = hypervisor->buffer,
                                          .nr_events = count,
                                          .flags = trace ? XEN_XCMISS_JOIN_TRACE : 0,
                                          .owner = owner_claim(hypervisor)}};

    memcpy(hypervisor->buffer, events, count * sizeof(*events));

    int error = call(hypervisor, XEN_XCMISS_join, &op);

    if (error)
        return error;
    memcpy(events, hypervisor->buffer, count * sizeof(*events));
    *reader = op.u.join.reader;
    return 0;
}

int hypervisor_renew(struct hypervisor *hypervisor, uint32_t reader)
{
    return call(hypervisor, XEN_XCMISS_renew, &(struct xen_xcmiss_op){.u.renew.reader = reader});
}

int hypervisor_leave(struct hypervisor *hypervisor, uint32_t reader)
{
    return call(hypervisor, XEN_XCMISS_leave, &(struct xen_xcmiss_op){.u.leave.reader = reader});
}

int hypervisor_get_readers(struct hypervisor *hypervisor, GArray *readers)
{
    struct xen_xcmiss_op op = {
        .u.get_readers = {.readers.p = hypervisor->buffer, .max_readers = XEN_XCMISS_MAX_READERS}};
    int error = call(hypervisor, XEN_XCMISS_get_readers, &op);

    g_array_set_size(readers, 0);
    if (!error)
        g_array_append_vals(readers, hypervisor->buffer, op.u.get_readers.nr_readers);
    return error;
}

int hypervisor_flush(struct hypervisor *hypervisor, uint32_t reader, uint64_t *time)
{
    struct xen_xcmiss_op op = {.u.flush.reader = reader};
    int error = call(hypervisor, XEN_XCMISS_flush, &op);

    *time = op.u.flush.time;
    return error;
}

static struct xen_xcmiss_vcpus room_for_vcpus(struct hypervisor *hypervisor)
{
    struct vcpu_buffer *buffer = hypervisor->buffer;

    return (struct xen_xcmiss_vcpus){
        .totals.p = buffer->totals,
        .rows.p = buffer->rows,
        .max_totals = TOTALS_PER_CALL,
        .max_rows = (BUFFER_SIZE - sizeof(*buffer)) / sizeof(*buffer->rows),
    };
}

static void deliver_vcpus(const struct xen_xcmiss_vcpus *vcpus, vcpu_sink *sink, void *context)
{
    const struct xen_xcmiss_wait_row *rows = vcpus->rows.p;

    for (unsigned i = 0; i < vcpus->nr_totals; i++) {
        sink(context, &vcpus->totals.p[i], rows);
        rows += vcpus->totals.p[i].nr_rows;
    }
}

int hypervisor_get_totals(struct hypervisor *hypervisor, uint32_t reader, bool all_rows,
                          vcpu_sink *sink, void *context, uint64_t *time)
{
    struct xen_xcmiss_op op = {
        .u.get_totals = {.vcpus = room_for_vcpus(hypervisor),
                         .reader = reader,
                         .flags = all_rows ? XEN_XCMISS_TOTALS_ALL_ROWS : 0}};
    struct xen_xcmiss_get_totals *get = &op.u.get_totals;

    for (; get->first != XEN_XCMISS_DONE; get->first = get->next) {
        int error = call(hypervisor, XEN_XCMISS_get_totals, &op);

        if (error)
            return error;
        deliver_vcpus(&get->vcpus, sink, context);
    }
    *time = get->time;
    return 0;
}

int hypervisor_get_deaths(struct hypervisor *hypervisor, uint32_t reader, vcpu_sink *sink,
                          void *context)
{
    struct xen_xcmiss_op op = {
        .u.get_deaths = {.vcpus = room_for_vcpus(hypervisor), .reader = reader}};

    do {
        int error = call(hypervisor, XEN_XCMISS_get_deaths, &op);

        if (error)
            return error;
        deliver_vcpus(&op.u.get_deaths.vcpus, sink, context);
    } while (op.u.get_deaths.vcpus.nr_totals);
    return 0;
}

bool get_serial(struct hypervisor *hypervisor, unsigned domid, uint32_t *serial)
{
    struct xen_xcmiss_op op = {.u.get_serial.domid = domid};
    bool lives = !call(hypervisor, XEN_XCMISS_get_serial, &op);

    *serial = lives ? op.u.get_serial.serial : 0;
    return lives;
}

int hypervisor_allow_access(struct hypervisor *hypervisor, uint32_t reader, unsigned domid,
                            const struct xen_xcmiss_label *labels, unsigned count)
{
    struct xen_xcmiss_op op = {
        .u.allow_access = {
            .labels.p = hypervisor->buffer, .nr_labels = count, .reader = reader, .domid = domid}};

    memcpy(hypervisor->buffer, labels, count * sizeof(*labels));
    return call(hypervisor, XEN_XCMISS_allow_access, &op);
}

int hypervisor_revoke_access(struct hypervisor *hypervisor, unsigned domid)
{
    return call(hypervisor, XEN_XCMISS_revoke_access,
                &(struct xen_xcmiss_op){.u.revoke_access.domid = domid});
}

int hypervisor_get_access(struct hypervisor *hypervisor, GArray *domains)
{
    struct xen_xcmiss_op op = {0};
    struct xen_xcmiss_get_access *get = &op.u.get_access;

    g_array_set_size(domains, 0);
    get->domains.p = hypervisor->buffer;
    get->max_domains = BUFFER_SIZE / sizeof(*get->domains.p);
    for (; get->first != XEN_XCMISS_DONE; get->first = get->next) {
        int error = call(hypervisor, XEN_XCMISS_get_access, &op);

        if (error)
            return error;
        g_array_append_vals(domains, get->domains.p, get->nr_domains);
    }
    return 0;
}

int hypervisor_start_sampling(struct hypervisor *hypervisor, uint32_t reader,
                              const struct xen_xcmiss_event *terms, unsigned count, uint32_t period)
{
    struct xen_xcmiss_op op = {
        .u.start_sampling = {.nr_terms = count, .reader = reader, .period = period}};

    memcpy(op.u.start_sampling.terms, terms, count * sizeof(*terms));
    return call(hypervisor, XEN_XCMISS_start_sampling, &op);
}

int hypervisor_stop_sampling(struct hypervisor *hypervisor, uint32_t reader,
                             struct xen_xcmiss_sampling_losses *losses)
{
    struct xen_xcmiss_op op = {.u.stop_sampling.reader = reader};
    int error = call(hypervisor, XEN_XCMISS_stop_sampling, &op);

    *losses = op.u.stop_sampling.losses;
    return error;
}

int hypervisor_get_samples(struct hypervisor *hypervisor, uint32_t reader, GArray *samples)
{
    struct xen_xcmiss_op op = {.u.get_samples.reader = reader};
    struct xen_xcmiss_get_samples *get = &op.u.get_samples;

    g_array_set_size(samples, 0);
    get->samples.p = hypervisor->buffer;
    get->max_samples = BUFFER_SIZE / sizeof(*get->samples.p);
    for (; get->first != XEN_XCMISS_DONE; get->first = get->next) {
        int error = call(hypervisor, XEN_XCMISS_get_samples, &op);

        if (error)
            return error;
        g_array_append_vals(samples, get->samples.p, get->nr_samples);
    }
    return 0;
}
