/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/doctor/selftest.h"

#include <math.h>
#include <signal.h>
#include <string.h>

#include "base/fail.h"
#include "commands/doctor/thread.h"
#include "events/counters.h"
#include "events/models.h"
#include "events/resolve.h"

enum {
    MOST_ATTEMPTS = 4,
    DEFAULT_EVENT_COUNT = 4,
};

/*
 * Per step, from memory and then from L1. The bounds are there to catch a counter that stands
 * still or counts something else, and leave room for what differs between CPUs: prefetchers can
 * hide a miss or add one, and page walks and interrupts add more. The default events come first.
 */
static const struct expectation {
    const char *event;
    struct bounds bounds[CHASE_KINDS];
} expectations[] = {
    {"cycles", {{40, 20000}, {4, 2000}}},
    {"instructions",
     {{0.99 * CHASE_INSTRUCTIONS, 1.5 * CHASE_INSTRUCTIONS},
      {0.99 * CHASE_INSTRUCTIONS, 1.5 * CHASE_INSTRUCTIONS}}},
    {"llc-references", {{0.5, 8}, {0, 0.25}}},
    {"llc-misses", {{0.5, 5}, {0, 0.25}}},
    {"llc-loads", {{0.5, 5}, {0, 0.25}}},
    {"llc-load-misses", {{0.5, 5}, {0, 0.25}}},
    {"l2-misses", {{0.5, 8}, {0, 0.25}}},
    {"l1d-misses", {{0.5, 8}, {0, 0.45}}},
    /* AMD's TLB can hold nearly all of the buffer, where its pages happen to be adjacent. */
    {"dtlb-misses", {{0.005, 3}, {0, 0.25}}},
    {"branches", {{0.99 * CHASE_BRANCHES, 10}, {0.99 * CHASE_BRANCHES, 10}}},
    {"branch-misses", {{0.25, 1.5}, {0, 1.5}}},
};

struct run {
    struct backend *backend;
    struct chase chase;
    struct selftest *result;
    bool pending[G_N_ELEMENTS(expectations)];
};

double bounds_excess(struct bounds bounds, double count)
{
    return fmax(0, fmax(bounds.low - count, count - bounds.high));
}

bool reading_in_bounds(const struct reading *reading)
{
    for (unsigned kind = 0; kind < CHASE_KINDS; kind++)
        if (bounds_excess(reading->bounds[kind], reading->counts[kind]) > 0)
            return false;
    return true;
}

/* Returns the index of the pending expectation that this event can settle, or -1. */
static int expectation_for(const struct run *run, const struct event *event)
{
    if (!(event->select[XEN_XCMISS_CORE_MAIN] & XEN_XCMISS_SELECT_USR))
        return -1;
    for (unsigned i = 0; i < G_N_ELEMENTS(expectations); i++)
        if (run->pending[i] && !g_strcmp0(event->portable, expectations[i].event))
            return i;
    return -1;
}

/* The default events get a session to themselves, so that a `top` started meanwhile can join it. */
static void choose_events(const struct run *run, struct event_set *events)
{
    bool has_default = false;

    events->count = 0;
    for (unsigned i = 0; i < G_N_ELEMENTS(expectations); i++) {
        if (events->count == run->backend->most_events || (has_default && i == DEFAULT_EVENT_COUNT))
            break;
        if (!run->pending[i] || event_resolve(expectations[i].event, &run->backend->pmu,
                                              &events->events[events->count]))
            continue;
        events->count++;
        if (counters_suffice(events, &run->backend->pmu))
            has_default |= i < DEFAULT_EVENT_COUNT;
        else
            events->count--;
    }
}

static int count_chase(struct run *run, enum chase_kind kind, uint64_t counts[MAX_EVENTS])
{
    chase_prepare(&run->chase, kind);
    if (run->backend->read(run->backend, counts))
        return -1;
    chase_run(&run->chase, kind);
    return run->backend->read(run->backend, counts);
}

/* Other work on the vCPU is counted too, so a count out of bounds gets a few more chances. */
static int measure(struct run *run, enum chase_kind kind, struct reading *readings, unsigned count)
{
    bool settled = false;

    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS && !settled; attempt++) {
        uint64_t counts[MAX_EVENTS];

        if (count_chase(run, kind, counts))
            return -1;
        settled = true;
        for (unsigned i = 0; i < count; i++) {
            double per_step = (double)counts[i] / run->chase.steps,
                   *best = &readings[i].counts[kind];
            struct bounds bounds = readings[i].bounds[kind];

            if (!attempt || bounds_excess(bounds, per_step) < bounds_excess(bounds, *best))
                *best = per_step;
            if (readings[i].event && bounds_excess(bounds, *best) > 0)
                settled = false;
        }
    }
    return 0;
}

static int measure_pinned(struct run *run, const struct event_set *events, unsigned core_type)
{
    struct reading readings[MAX_EVENTS] = {0};

    for (unsigned i = 0; i < events->count; i++) {
        int expected = expectation_for(run, &events->events[i]);
        struct event here = events->events[i];

        here.select[XEN_XCMISS_CORE_MAIN] = here.select[core_type];
        here.select[XEN_XCMISS_CORE_ATOM] = 0;
        if (expected < 0)
            continue;
        readings[i] = (struct reading){.event = expectations[expected].event,
                                       .core_type = core_type,
                                       .code = event_raw_name(&here)};
        memcpy(readings[i].bounds, expectations[expected].bounds, sizeof(readings[i].bounds));
    }
    for (unsigned kind = 0; kind < CHASE_KINDS; kind++)
        if (measure(run, kind, readings, events->count))
            return -1;
    for (unsigned i = 0; i < events->count; i++)
        if (readings[i].event)
            g_array_append_val(run->result->readings, readings[i]);
    return 0;
}

static int measure_core_type(struct run *run, const struct event_set *events, unsigned core_type)
{
    struct thread_settings saved;

    thread_go_first(&saved);

    int pinned = run->backend->pin(run->backend, core_type), result = MIN(pinned, 0);

    if (!pinned)
        run->result->not_reached[core_type] = g_intern_string(failure_message());
    if (pinned > 0)
        result = measure_pinned(run, events, core_type);
    if (pinned >= 0 && run->backend->unpin(run->backend))
        result = -1;
    thread_restore(&saved);
    return result;
}

/* Returns how many expectations the session settled, which may be none if it is another's. */
static int measure_session(struct run *run, struct event_set *events)
{
    unsigned type_count = cpu_model_of(&run->backend->pmu).type_count;
    int useful = 0, result = 0;

    if (run->backend->start(run->backend, events))
        return -1;
    for (unsigned i = 0; i < events->count; i++)
        useful += expectation_for(run, &events->events[i]) >= 0;
    for (unsigned type = 0; useful && !result && type < type_count; type++)
        result = measure_core_type(run, events, type);
    run->backend->stop(run->backend);

    for (unsigned i = 0; i < events->count; i++) {
        int settled = expectation_for(run, &events->events[i]);

        if (settled >= 0)
            run->pending[settled] = false;
    }
    return result ? -1 : useful;
}

/* A signal has to wait, in the monitor's thread too, until dom0 has its affinity back. */
static int measure_session_whole(struct run *run, struct event_set *events)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
    sigset_t held, before;

    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaddset(&held, signals[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before);

    int result = measure_session(run, events);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}

/* An event with the code of an earlier one, as llc-loads has on Zen 2, needs no test of its own. */
static bool can_test(const char *name, const struct xen_xcmiss_info *pmu)
{
    struct event_set alone = {.count = 1};

    return !event_resolve(name, pmu, alone.events) && counters_suffice(&alone, pmu) &&
           !g_strcmp0(alone.events->portable, name);
}

static int by_core_type(gconstpointer a, gconstpointer b)
{
    return (int)((const struct reading *)a)->core_type -
           (int)((const struct reading *)b)->core_type;
}

int selftest_run(struct backend *backend, struct selftest *result)
{
    struct run run = {.backend = backend, .result = result};
    struct event_set events;
    int settled;

    *result = (struct selftest){.pmu = backend->pmu,
                                .counted_with = backend->name,
                                .readings = g_array_new(FALSE, FALSE, sizeof(struct reading)),
                                .not_counted = g_ptr_array_new()};
    if (chase_init(&run.chase, backend->llc_bytes))
        return -1;
    result->steps = run.chase.steps;
    for (unsigned i = 0; i < G_N_ELEMENTS(expectations); i++)
        run.pending[i] = can_test(expectations[i].event, &backend->pmu);
    do {
        choose_events(&run, &events);
        settled = events.count ? measure_session_whole(&run, &events) : 0;
    } while (settled > 0);
    for (unsigned i = 0; !settled && i < G_N_ELEMENTS(expectations); i++)
        if (run.pending[i])
            g_ptr_array_add(result->not_counted, (gpointer)expectations[i].event);
    chase_free(&run.chase);
    g_array_sort(result->readings, by_core_type);
    return settled;
}

void selftest_free(struct selftest *result)
{
    g_clear_pointer(&result->readings, g_array_unref);
    g_clear_pointer(&result->not_counted, g_ptr_array_unref);
}
