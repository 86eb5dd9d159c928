/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/profile/plan.h"

#include <string.h>

#include "base/fail.h"
#include "events/constraints.h"
#include "events/counters.h"

/*
 * Sized so that a core at the event's peak rate stays within Xen's budget. Primes, so that the
 * samples do not fall in step with a loop.
 */
static uint64_t default_period(const struct event *event)
{
    static const char *const frequent[] = {"cycles", "instructions", "branches", NULL};
    static const char *const rare[] = {"llc-misses", "llc-load-misses", "dtlb-misses",
                                       "branch-misses", NULL};

    if (!event->portable || g_strv_contains(frequent, event->portable))
        return 2000003;
    return g_strv_contains(rare, event->portable) ? 20011 : 100003;
}

int plan_find_event(const struct sampling_plan *plan, const struct event_set *set)
{
    for (unsigned i = 0; i < set->count; i++)
        if (!memcmp(set->events[i].select, plan->event.select, sizeof(plan->event.select)))
            return i;
    return -1;
}

static int plan_beside(struct sampling_plan *plan, uint64_t usable,
                       const struct xen_xcmiss_info *pmu)
{
    g_autofree char *running = events_running(pmu);

    if (!usable)
        return fail("no counter is left to sample '%s' while %s are counted: %s", plan->event.name,
                    running, counters_release_advice(pmu));
    plan->counter = __builtin_ctzll(usable);
    plan->counted = g_intern_string(running);
    return 0;
}

/* As many of the wanted events as fit without that counter, the earlier ones first. */
static struct event_set fit(const struct event_set *wanted, unsigned counter,
                            struct xen_xcmiss_info pmu)
{
    struct event_set set = {0};

    pmu.counters &= ~(UINT64_C(1) << counter);
    for (unsigned i = 0; i < wanted->count; i++) {
        set.events[set.count++] = wanted->events[i];
        if (!counters_suffice(&set, &pmu))
            set.count--;
    }
    return set;
}

/* Counts the defaults, so that top can join, and the sampled event for its exact totals. */
static int plan_alone(struct sampling_plan *plan, uint64_t usable,
                      const struct xen_xcmiss_info *pmu)
{
    struct event_set defaults = events_default(pmu), wanted = {0}, best = {0};

    /* Backwards, as misses matter most. */
    for (unsigned i = defaults.count; i--;)
        wanted.events[wanted.count++] = defaults.events[i];
    if (plan_find_event(plan, &wanted) < 0)
        wanted.events[wanted.count++] = plan->event;
    for (; usable; usable &= usable - 1) {
        struct event_set set = fit(&wanted, __builtin_ctzll(usable), *pmu);

        if (set.count > best.count) {
            best = set;
            plan->counter = __builtin_ctzll(usable);
        }
    }
    if (!best.count)
        return fail("sampling '%s' takes a general counter that can count it, and another counter "
                    "besides. This CPU has %s; 'xcmiss doctor' says how to free more",
                    plan->event.name, counters_summary(pmu));

    g_autofree char *list = events_list(&best);

    if (fit(&defaults, plan->counter, *pmu).count < defaults.count)
        notice("counters are short: meanwhile, other xcmiss commands need -e %s", list);
    plan->counted = g_intern_string(list);
    return 0;
}

int plan_sampling(struct sampling_plan *plan, const char *event, uint64_t period,
                  const struct xen_xcmiss_info *pmu)
{
    struct event_set set;

    if (!(pmu->flags & XEN_XCMISS_INFO_SAMPLING))
        return fail("this Xen cannot sample: build it with CONFIG_XCMISS_SAMPLING=y");
    if (pmu->flags & XEN_XCMISS_INFO_WATCHDOG)
        return fail("the NMI watchdog is on. It would take each sample for a tick of its own, and "
                    "panic the host: boot Xen without 'watchdog' to profile");
    if (events_resolve(event, pmu, &set) < 0)
        return -1;
    if (set.count > 1)
        return fail_usage("a profile samples one event: give -e one name");
    if (set.events[0].tunes_sampling)
        return fail("xcmiss has no precise samples, and takes its period from -c: leave :p and "
                    "period= out");
    *plan = (struct sampling_plan){.event = set.events[0],
                                   .period = period ?: default_period(&set.events[0])};

    if (plan->period < XEN_XCMISS_MIN_PERIOD) {
        plan->period = XEN_XCMISS_MIN_PERIOD;
        notice("sampling every %d events: some CPUs miss the end of a shorter period",
               XEN_XCMISS_MIN_PERIOD);
    }
    if (pmu->sampling)
        return fail("another profile is being taken: let it end, or stop it");

    uint64_t usable = plan->event.counters & counters_free(pmu) & GENERAL_COUNTERS;

    return pmu->flags & XEN_XCMISS_INFO_COUNTING ? plan_beside(plan, usable, pmu)
                                                 : plan_alone(plan, usable, pmu);
}
