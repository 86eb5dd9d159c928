/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/profile/sampler.h"

#include <errno.h>
#include <string.h>

#include "base/fail.h"

static int explain(int error)
{
    switch (error) {
    case EBUSY:
        return fail("another profile is being taken: let it end, or stop it. One that was killed "
                    "lets go within %d s",
                    XEN_XCMISS_LEASE_MS / 1000);
    case ENOSPC:
        return fail("the counter for sampling has just been taken: try again, and see 'xcmiss "
                    "doctor' if that fails too");
    case ESTALE:
        return fail("sampling stopped, because xcmiss was suspended for more than %d s: profile "
                    "again, and let it run",
                    XEN_XCMISS_LEASE_MS / 1000);
    case EIO:
        return fail("sampling stopped, because a CPU lost its counter: see 'xcmiss doctor'");
    case ENOMEM:
        return fail("Xen has no memory for the samples: free some, by shrinking a domain");
    default:
        return fail("Xen refused the request: %s", strerror(error));
    }
}

static int call(struct sampler *sampler, struct xen_xcmiss_op *op)
{
    op->buffer = (uintptr_t)hypervisor_buffer(sampler->hypervisor);

    int error = hypervisor_call(sampler->hypervisor, op);

    return error ? explain(error) : 0;
}

int sampler_start(struct sampler *sampler, const struct session *session,
                  const struct sampling_plan *plan)
{
    struct xen_xcmiss_event *event = hypervisor_buffer(session->hypervisor);
    struct xen_xcmiss_op op = {
        .cmd = XEN_XCMISS_start_sampling, .session = session->id, .nr = 1, .cursor = plan->period};

    *event = (struct xen_xcmiss_event){.counter = plan->counter};
    memcpy(event->select, plan->event.select, sizeof(event->select));
    sampler->hypervisor = session->hypervisor;
    if (call(sampler, &op) < 0)
        return -1;
    sampler->id = op.session;
    return 0;
}

int sampler_stop(struct sampler *sampler, struct xen_xcmiss_sampling_losses *losses)
{
    struct xen_xcmiss_op op = {.cmd = XEN_XCMISS_stop_sampling, .session = sampler->id, .nr = 1};

    if (call(sampler, &op) < 0)
        return -1;
    memcpy(losses, hypervisor_buffer(sampler->hypervisor), sizeof(*losses));
    return 0;
}

int sampler_fetch(struct sampler *sampler, GArray *samples)
{
    struct xen_xcmiss_op op = {.cmd = XEN_XCMISS_get_samples, .session = sampler->id};

    g_array_set_size(samples, 0);
    while (op.cursor != XEN_XCMISS_DONE) {
        op.nr = HYPERVISOR_BUFFER_SIZE / sizeof(struct xen_xcmiss_sample);
        if (call(sampler, &op) < 0)
            return -1;
        g_array_append_vals(samples, hypervisor_buffer(sampler->hypervisor), op.nr);
    }
    return 0;
}
