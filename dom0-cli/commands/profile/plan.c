/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/profile/plan.h"

#include "base/fail.h"
#include "base/text.h"
#include "events/constraints.h"
#include "events/counters.h"
#include "events/resolve.h"

/*
 * Sized so that a core at the event's peak rate stays within Xen's budget. Primes, so that the
 * samples do not fall in step with a loop.
 */
static uint64_t default_period(const struct event *event)
{
    static const char *const frequent[] = {"cycles",
                                           "instructions",
                                           "branches",
                                           "ref-cycles",
                                           "bus-cycles",
                                           "l1d-loads",
                                           "l1d-stores",
                                           "dtlb-loads",
                                           "dtlb-stores",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           NULL};
    static const char *const rare[] = {
        "llc-misses",       "llc-load-misses",   "dtlb-misses", "branch-misses",
        "local-dram-loads", "remote-dram-loads", NULL};

    if (!event->portable || g_strv_contains(frequent, event->portable))
        return 2000003;
    return g_strv_contains(rare, event->portable) ? 20011 : 100003;
}

int plan_find_event(const struct sampling_plan *plan, const struct event_set *set)
{
    for (unsigned i = 0; i < set->count; i++)
        if (event_raw_name(&set->events[i]) == event_raw_name(&plan->event))
            return i;
    return -1;
}

/*
 * What to count meanwhile, the most useful first: the defaults, so that top can share them, and
 * the sampled event for its exact totals.
 */
static struct event_set wanted_events(const struct sampling_plan *plan, const char *typed,
                                      const struct xen_xcmiss_info *pmu)
{
    static const char *const defaults[] = {"llc-misses", "instructions", "cycles",
                                           "llc-references"};
    struct event_set wanted = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        wanted.count += !event_resolve(defaults[i], pmu, &wanted.events[wanted.count]);
    if (plan_find_event(plan, &wanted) < 0) {
        wanted.events[wanted.count] = plan->event;
        wanted.events[wanted.count++].name = typed;
    }
    return wanted;
}

/* As many of the wanted events as fit without those counters, the earlier ones first. */
static struct event_set fit(const struct event_set *wanted, uint64_t sampling,
                            struct xen_xcmiss_info pmu)
{
    struct event_set set = {0};

    pmu.counters &= ~sampling;
    for (unsigned i = 0; i < wanted->count; i++) {
        set.events[set.count++] = wanted->events[i];
        if (!counters_suffice(&set, &pmu))
            set.count--;
    }
    return set;
}

static uint64_t lowest_bits(uint64_t bits, unsigned count)
{
    uint64_t rest = bits;

    while (count--)
        rest &= rest - 1;
    return bits & ~rest;
}

static int fail_without_counters(const struct sampling_plan *plan, int terms,
                                 const struct xen_xcmiss_info *pmu)
{
    g_autofree char *running = events_running(pmu);
    g_autofree char *needs = g_strdup_printf("sampling '%s' takes %d general counter%s of its own",
                                             plan->event.name, terms, terms == 1 ? "" : "s");

    if (*running)
        return fail("%s, and no counter is left for that while %s are counted: %s", needs, running,
                    counters_release_advice(pmu));
    return fail(
        "%s, and another counter besides. This CPU has %s; 'xcmiss doctor' says how to free more",
        needs, counters_summary(pmu));
}

/* Takes the counters that leave room for the most. Xen samples only for a reader that counts. */
static int choose_counters(struct sampling_plan *plan, const char *typed,
                           const struct xen_xcmiss_info *pmu)
{
    struct event_set wanted = wanted_events(plan, typed, pmu), best = {0};
    uint64_t usable = plan->event.counters & counters_free(pmu) & GENERAL_COUNTERS;
    int terms = (int)event_terms(&plan->event).count;

    for (; __builtin_popcountll(usable) >= terms; usable &= usable - 1) {
        uint64_t counters = lowest_bits(usable, terms);
        struct event_set set = fit(&wanted, counters, *pmu);

        if (!plan->counters || set.count > best.count) {
            best = set;
            plan->counters = counters;
        }
    }
    if (!plan->counters || (!best.count && !pmu->nr_events))
        return fail_without_counters(plan, terms, pmu);
    plan->counted = text_keep(best.count ? events_list(&best) : events_running(pmu));
    return 0;
}

int plan_sampling(struct sampling_plan *plan, const char *event, uint64_t period,
                  const struct xen_xcmiss_info *pmu)
{
    struct event_set set;

    if (!(pmu->flags & XEN_XCMISS_INFO_SAMPLING))
        return fail("this Xen cannot sample: build it with CONFIG_XCMISS_SAMPLING=y");
    if (pmu->flags & XEN_XCMISS_INFO_WATCHDOG)
        return fail("the NMI watchdog is on. It would mistake each sample for one of its own "
                    "ticks, and panic the host: boot Xen without 'watchdog' to profile");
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
        notice("sampling every %d events, because some CPUs cannot handle a shorter period",
               XEN_XCMISS_MIN_PERIOD);
    }
    if (pmu->sampling)
        return fail("another profile is being taken: let it end, or stop it");
    return choose_counters(plan, event, pmu);
}
