/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/counters.h"

#include <string.h>

#include "base/fail.h"
#include "events/constraints.h"

/* Of Intel's fixed counters, only these two count an event that has a select. */
#define USABLE_COUNTERS (GENERAL_COUNTERS | UINT64_C(3) << XEN_XCMISS_FIXED_BASE)

/* The distinct terms of a set of events. */
struct matching {
    unsigned count;
    struct xen_xcmiss_event terms[MAX_EVENTS * MAX_TERMS];
    uint64_t allowed[MAX_EVENTS * MAX_TERMS]; /* The counters that can count each. */
    const char *names[MAX_EVENTS * MAX_TERMS];

    bool has_sums;
    uint64_t free, taken;
    uint64_t tried; /* Counters looked at for the term being added. */
    unsigned owner[64];
};

struct event_terms event_terms(const struct event *event)
{
    struct event_terms terms = {.count = 1};

    memcpy(terms.selects[0], event->select, sizeof(event->select));
    for (unsigned i = 0; i < MAX_TERMS - 1 && event->added[i]; i++)
        terms.selects[terms.count++][XEN_XCMISS_CORE_MAIN] = event->added[i];
    return terms;
}

const struct xen_xcmiss_event *counters_find(const struct xen_xcmiss_event *entries, unsigned count,
                                             const uint64_t select[XEN_XCMISS_CORE_TYPES])
{
    for (unsigned i = 0; i < count; i++)
        if (!memcmp(entries[i].select, select, sizeof(entries->select)))
            return &entries[i];
    return NULL;
}

static uint64_t counters_running(const struct xen_xcmiss_info *pmu)
{
    uint64_t running = pmu->sampling;

    for (unsigned i = 0; i < pmu->nr_events; i++)
        running |= UINT64_C(1) << pmu->events[i].counter;
    return running;
}

uint64_t counters_free(const struct xen_xcmiss_info *pmu)
{
    uint64_t taken = pmu->firmware | pmu->watchdog | counters_running(pmu);

    return pmu->counters & USABLE_COUNTERS & ~taken;
}

/* Fixed counters come first, and the low general ones, which some events insist on, last. */
static unsigned preferred(uint64_t counters)
{
    return 63 - __builtin_clzll(counters);
}

/* Finds the event a counter, moving other events on if it must (an augmenting path). */
static bool assign(struct matching *matching, unsigned event)
{
    uint64_t allowed = matching->allowed[event] & matching->free;
    uint64_t vacant = allowed & ~matching->taken;

    if (vacant) {
        matching->taken |= UINT64_C(1) << preferred(vacant);
        matching->owner[preferred(vacant)] = event;
        return true;
    }
    while (allowed & ~matching->tried) {
        unsigned counter = preferred(allowed & ~matching->tried);

        matching->tried |= UINT64_C(1) << counter;
        if (assign(matching, matching->owner[counter])) {
            matching->owner[counter] = event;
            return true;
        }
    }
    return false;
}

static void add_terms(struct matching *matching, const struct event *event)
{
    struct event_terms terms = event_terms(event);

    matching->has_sums |= terms.count > 1;
    for (unsigned i = 0; i < terms.count; i++) {
        unsigned at = matching->count;

        if (counters_find(matching->terms, matching->count, terms.selects[i]))
            continue;
        memcpy(matching->terms[at].select, terms.selects[i], sizeof(terms.selects[i]));
        matching->allowed[at] = i ? event->counters & GENERAL_COUNTERS : event->counters;
        matching->names[at] = event->name;
        matching->count++;
    }
}

/* Returns how many terms found a counter. The first that did not competes for `tried`. */
static unsigned match(struct matching *matching, const struct event_set *set,
                      const struct xen_xcmiss_info *pmu)
{
    unsigned term;

    *matching = (struct matching){.free = counters_free(pmu)};
    for (unsigned i = 0; i < set->count; i++)
        add_terms(matching, &set->events[i]);

    for (term = 0; term < matching->count; term++) {
        const struct xen_xcmiss_event *running =
            counters_find(pmu->events, pmu->nr_events, matching->terms[term].select);

        matching->tried = 0;
        if (running)
            matching->terms[term] = *running;
        else if (!assign(matching, term))
            break;
    }
    return term;
}

bool counters_suffice(const struct event_set *set, const struct xen_xcmiss_info *pmu)
{
    struct matching matching;
    unsigned assigned = match(&matching, set, pmu);

    return assigned == matching.count;
}

static int fail_crowded(const struct matching *matching, unsigned left_out,
                        const struct xen_xcmiss_info *pmu)
{
    g_autoptr(GString) rivals = g_string_new(NULL);
    const char *name = matching->names[left_out], *listed = name;
    uint64_t wanted = matching->allowed[left_out];

    for (unsigned counter = 64; counter--;) {
        unsigned rival = matching->owner[counter];

        if (!(matching->tried >> counter & 1))
            continue;
        wanted |= matching->allowed[rival];
        if (matching->names[rival] != name && matching->names[rival] != listed)
            g_string_append_printf(rivals, "%s, ", matching->names[rival]);
        listed = matching->names[rival];
    }
    if (!matching->tried)
        return fail("cannot count '%s': it needs one of counters %s, and none of those is free. "
                    "This CPU has %s; 'xcmiss doctor' says how to free more",
                    name, counters_text(wanted), counters_summary(pmu));
    return fail(
        "too many events: %s%s can only use counters %s, with %d free among them%s. This CPU "
        "has %s. Leave an event out, and count it in another run",
        rivals->str, name, counters_text(wanted), __builtin_popcountll(matching->tried),
        matching->has_sums ? ", and some take two or three (see 'xcmiss list')" : "",
        counters_summary(pmu));
}

int events_place(const struct event_set *set, const struct xen_xcmiss_info *pmu,
                 struct xen_xcmiss_event placed[XEN_XCMISS_MAX_SLOTS])
{
    struct matching matching;
    unsigned assigned = match(&matching, set, pmu);

    if (assigned < matching.count)
        return fail_crowded(&matching, assigned, pmu);
    for (unsigned counter = 0; counter < 64; counter++)
        if (matching.taken >> counter & 1)
            matching.terms[matching.owner[counter]].counter = counter;

    /* Each term has a counter to itself, and Xen has a slot for each counter that it drives. */
    g_assert(matching.count <= XEN_XCMISS_MAX_SLOTS);
    if (placed)
        memcpy(placed, matching.terms, matching.count * sizeof(*placed));
    return matching.count;
}

static void append_ranges(GString *text, const char *kind, uint64_t bits)
{
    for (unsigned first = 0; bits >> first; first++) {
        if (!(bits >> first & 1))
            continue;

        unsigned last = first + __builtin_ctzll(~(bits >> first)) - 1;

        g_string_append_printf(text, "%s%s%u", text->len ? ", " : "", kind, first);
        if (last > first)
            g_string_append_printf(text, "-%u", last);
        first = last;
    }
}

const char *counters_text(uint64_t counters)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append_ranges(text, "", counters & GENERAL_COUNTERS);
    append_ranges(text, "fixed ", counters >> XEN_XCMISS_FIXED_BASE);
    return g_intern_string(text->len ? text->str : "none");
}

const char *counters_summary(const struct xen_xcmiss_info *pmu)
{
    static const char *const fixed_events[] = {NULL, "instructions", "cycles",
                                               "instructions and cycles"};
    uint64_t free = counters_free(pmu);
    const char *fixed = fixed_events[free >> XEN_XCMISS_FIXED_BASE];
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%d of %d general counters free",
                    __builtin_popcountll(free & GENERAL_COUNTERS),
                    __builtin_popcountll(pmu->counters & GENERAL_COUNTERS));
    if (fixed)
        g_string_append_printf(text, ", and fixed counters for %s", fixed);
    if (counters_running(pmu))
        g_string_append_printf(text, "; xcmiss is using counter %s",
                               counters_text(counters_running(pmu)));
    if (pmu->watchdog)
        g_string_append_printf(text, "; the NMI watchdog has counter %s",
                               counters_text(pmu->watchdog));
    if (pmu->firmware)
        g_string_append_printf(text, "; firmware or microcode has counter %s",
                               counters_text(pmu->firmware));
    return g_intern_string(text->str);
}

const char *counters_release_advice(const struct xen_xcmiss_info *pmu)
{
    if (pmu->flags & XEN_XCMISS_INFO_ALWAYS)
        return "boot Xen without xcmiss=always";
    if (pmu->flags & XEN_XCMISS_INFO_HELD)
        return "revoke the counter access that 'xcmiss allow' lists";
    return "stop the other xcmiss, or give it fewer events";
}
