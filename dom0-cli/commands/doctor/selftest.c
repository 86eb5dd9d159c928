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
 *
 * The third bounds are for the stream, of the events that are to include prefetches. Each line
 * comes from memory once. A load that meets its line's prefetch may be a second request for it.
 */
static const struct expectation {
    const char *event;
    struct bounds bounds[CHASE_KINDS];
} expectations[] = {
    {"cycles", {{40, 20000}, {4, 2000}}},
    {"instructions",
     {{0.99 * CHASE_INSTRUCTIONS, 1.5 * CHASE_INSTRUCTIONS},
      {0.99 * CHASE_INSTRUCTIONS, 1.5 * CHASE_INSTRUCTIONS}}},
    {"llc-references", {{0.5, 8}, {0, 0.25}, {0.8, 2.5}}},
    {"llc-misses", {{0.5, 5}, {0, 0.25}, {0.8, 1.25}}},
    {"llc-loads", {{0.5, 5}, {0, 0.25}}},
    {"llc-load-misses", {{0.5, 5}, {0, 0.25}}},
    {"l2-misses", {{0.5, 8}, {0, 0.25}, {0.8, 2.5}}},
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

/* How far a count is from its bounds; 0 within them. */
static double bounds_excess(struct bounds bounds, double count)
{
    if (!bounds.high)
        return 0;
    return fmax(0, fmax(bounds.low - count, count - bounds.high));
}

bool reading_in_bounds(const struct reading *reading, enum chase_kind kind)
{
    return !bounds_excess(reading->bounds[kind], reading->counts[kind]);
}

/* The index of the expectation that the event was chosen for. */
static unsigned expectation_for(const struct event *event)
{
    unsigned i = 0;

    while (strcmp(event->name, expectations[i].event) != 0)
        i++;
    return i;
}

/* The default events go first and alone, so that a `top` started meanwhile can share them. */
static void choose_events(const struct run *run, struct event_set *events)
{
    bool has_default = false;
    unsigned counters = 0;

    events->count = 0;
    for (unsigned i = 0; i < G_N_ELEMENTS(expectations); i++) {
        if (events->count == MAX_EVENTS || (has_default && i == DEFAULT_EVENT_COUNT))
            break;
        if (!run->pending[i] || event_resolve(expectations[i].event, &run->backend->pmu,
                                              &events->events[events->count]))
            continue;

        unsigned terms = event_terms(&events->events[events->count++]).count;

        if (counters + terms > run->backend->most_counters ||
            !counters_suffice(events, &run->backend->pmu)) {
            events->count--;
            continue;
        }
        counters += terms;
        has_default |= i < DEFAULT_EVENT_COUNT;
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
    bool settled = true;

    for (unsigned i = 0; i < count; i++)
        settled &= !readings[i].bounds[kind].high;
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
            if (bounds_excess(bounds, *best) > 0)
                settled = false;
        }
    }
    return 0;
}

static int measure_pinned(struct run *run, const struct event_set *events, unsigned core_type)
{
    struct reading readings[MAX_EVENTS] = {0};

    for (unsigned i = 0; i < events->count; i++) {
        unsigned expected = expectation_for(&events->events[i]);
        struct event here = events->events[i];

        here.select[XEN_XCMISS_CORE_MAIN] = here.select[core_type];
        here.select[XEN_XCMISS_CORE_ATOM] = 0;
        readings[i] = (struct reading){.event = expectations[expected].event,
                                       .core_type = core_type,
                                       .code = event_raw_name(&here)};
        memcpy(readings[i].bounds, expectations[expected].bounds, sizeof(readings[i].bounds));
    }
    for (unsigned kind = 0; kind < CHASE_KINDS; kind++)
        if (measure(run, kind, readings, events->count))
            return -1;
    g_array_append_vals(run->result->readings, readings, events->count);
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

/* Leaves the events pending if another reader has just taken their counters. */
static int measure_session(struct run *run, const struct event_set *events)
{
    unsigned type_count = cpu_model_of(&run->backend->pmu).type_count;
    int started = run->backend->start(run->backend, events), result = 0;

    if (started <= 0)
        return started;
    for (unsigned type = 0; !result && type < type_count; type++)
        result = measure_core_type(run, events, type);
    run->backend->stop(run->backend);
    for (unsigned i = 0; i < events->count; i++)
        run->pending[expectation_for(&events->events[i])] = false;
    return result;
}

/* A signal has to wait, in the monitor's thread too, until dom0 has its affinity back. */
static int measure_session_whole(struct run *run, const struct event_set *events)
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

/* Whether it could be counted if no other reader were. */
static bool can_test(const char *name, struct xen_xcmiss_info pmu)
{
    struct event_set alone = {.count = 1};

    pmu.nr_events = 0;
    pmu.sampling = 0;
    return !event_resolve(name, &pmu, alone.events) && counters_suffice(&alone, &pmu);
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
    int status = 0;

    *result = (struct selftest){.pmu = backend->pmu,
                                .counted_with = backend->name,
                                .readings = g_array_new(FALSE, FALSE, sizeof(struct reading)),
                                .not_counted = g_ptr_array_new()};
    if (chase_init(&run.chase, backend->llc_bytes))
        return -1;
    result->steps = run.chase.steps;
    for (unsigned i = 0; i < G_N_ELEMENTS(expectations); i++)
        run.pending[i] = can_test(expectations[i].event, backend->pmu);
    for (choose_events(&run, &events); events.count && !status; choose_events(&run, &events))
        status = measure_session_whole(&run, &events);
    for (unsigned i = 0; !status && i < G_N_ELEMENTS(expectations); i++)
        if (run.pending[i])
            g_ptr_array_add(result->not_counted, (gpointer)expectations[i].event);
    chase_free(&run.chase);
    g_array_sort(result->readings, by_core_type);
    return status;
}

void selftest_free(struct selftest *result)
{
    g_clear_pointer(&result->readings, g_array_unref);
    g_clear_pointer(&result->not_counted, g_ptr_array_unref);
}
