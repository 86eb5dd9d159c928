/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/profile/sampler.h"

#include <errno.h>
#include <string.h>

#include "base/fail.h"
#include "events/counters.h"

static int check(int error)
{
    switch (error) {
    case 0:
        return 0;
    case EBUSY:
        return fail("another profile is being taken: let it end, or stop it");
    case ENOSPC:
        return fail("the counter for sampling has just been taken: try again, and see 'xcmiss "
                    "doctor' if that fails too");
    case ESTALE:
        return fail("sampling stopped, because xcmiss was suspended for more than %d minutes: "
                    "profile again, and keep xcmiss running",
                    XEN_XCMISS_LEASE_MS / 60000);
    case EIO:
        return fail("sampling stopped, because a CPU lost its counter: see 'xcmiss doctor'");
    case ENOMEM:
        return fail("Xen has no memory for the samples: free some, by shrinking a domain");
    default:
        return fail("Xen refused the request: %s", strerror(error));
    }
}

int sampler_start(struct sampler *sampler, const struct session *session,
                  const struct sampling_plan *plan)
{
    struct event_terms terms = event_terms(&plan->event);
    struct xen_xcmiss_event placed[MAX_TERMS] = {0};
    uint64_t counters = plan->counters;

    for (unsigned i = 0; i < terms.count; i++, counters &= counters - 1) {
        memcpy(placed[i].select, terms.selects[i], sizeof(placed[i].select));
        placed[i].counter = __builtin_ctzll(counters);
    }
    *sampler = (struct sampler){session->hypervisor, session->reader};
    return check(hypervisor_start_sampling(sampler->hypervisor, sampler->reader, placed,
                                           terms.count, plan->period));
}

int sampler_stop(struct sampler *sampler, struct xen_xcmiss_sampling_losses *losses)
{
    return check(hypervisor_stop_sampling(sampler->hypervisor, sampler->reader, losses));
}

int sampler_fetch(struct sampler *sampler, GArray *samples)
{
    return check(hypervisor_get_samples(sampler->hypervisor, sampler->reader, samples));
}
