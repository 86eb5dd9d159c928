/* SPDX-License-Identifier: GPL-2.0-or-later */
/* toggle ROUNDS: starts and stops sampling that often, and prints what came of it. */
#include <stdio.h>
#include <stdlib.h>

#include "base/fail.h"
#include "commands/profile/sampler.h"

static void check(int result)
{
    if (result >= 0)
        return;
    notice("%s", failure_message());
    exit(1);
}

int main(int argc, char **argv)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct xen_xcmiss_sample));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    long rounds = argc == 2 ? strtol(argv[1], NULL, 10) : 0, modes[3] = {0}, throttles = 0;
    struct sampling_plan plan;
    struct session session;

    check(session_join(&session, "llc-misses", false));
    check(plan_sampling(&plan, "instructions", 0, &session.info));
    for (long round = 0; round < rounds; round++) {
        struct xen_xcmiss_sampling_losses losses;
        struct sampler sampler;

        /* Short periods put NMIs into the starting and stopping themselves. */
        plan.period =
            round % 20 ? 1L << g_rand_int_range(random, 13, 19) : XEN_XCMISS_MIN_PERIOD + round;
        check(sampler_start(&sampler, &session, &plan));
        if (round % 2)
            g_usleep(g_rand_int_range(random, 1, 3000));
        check(sampler_stop(&sampler, &losses));
        check(sampler_fetch(&sampler, samples));
        for (guint i = 0; i < samples->len; i++)
            modes[g_array_index(samples, struct xen_xcmiss_sample, i).mode % 3]++;
        throttles += losses.throttles;
    }
    session_leave(&session);
    printf("{\"rounds\": %ld, \"xen\": %ld, \"kernel\": %ld, \"user\": %ld, \"throttles\": %ld}\n",
           rounds, modes[XEN_XCMISS_MODE_XEN], modes[XEN_XCMISS_MODE_GUEST_KERNEL],
           modes[XEN_XCMISS_MODE_GUEST_USER], throttles);
    return 0;
}
