/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/counters.h"

#include "base/fail.h"
#include "events/constraints.h"

/* Of Intel's fixed counters, only these two count an event that has a select. */
#define USABLE_COUNTERS (GENERAL_COUNTERS | UINT64_C(3) << XEN_XCMISS_FIXED_BASE)

struct matching {
    const struct event_set *set;
    uint64_t free, taken;
    uint64_t tried; /* Counters looked at for the event being added. */
    unsigned owner[64];
};

uint64_t counters_free(const struct xen_xcmiss_info *pmu)
{
    return pmu->counters & USABLE_COUNTERS & ~(pmu->firmware | pmu->watchdog);
}

/* Fixed counters come first, and the low general ones, which some events insist on, last. */
static unsigned preferred(uint64_t counters)
{
    return 63 - __builtin_clzll(counters);
}

/* Finds the event a counter, moving other events on if it must (an augmenting path). */
static bool assign(struct matching *matching, unsigned event)
{
    uint64_t allowed = matching->set->events[event].counters & matching->free;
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

/* Returns how many events found a counter. The first that did not competes for `tried`. */
static unsigned match(struct matching *matching)
{
    unsigned assigned = 0;

    for (; assigned < matching->set->count; assigned++) {
        matching->tried = 0;
        if (!assign(matching, assigned))
            break;
    }
    return assigned;
}

bool counters_suffice(const struct event_set *set, const struct xen_xcmiss_info *pmu)
{
    struct matching matching = {.set = set, .free = counters_free(pmu)};

    return match(&matching) == set->count;
}

static int fail_crowded(const struct matching *matching, unsigned left_out,
                        const struct xen_xcmiss_info *pmu)
{
    const struct event *events = matching->set->events;
    g_autoptr(GString) rivals = g_string_new(NULL);
    uint64_t wanted = events[left_out].counters;

    for (unsigned counter = 64; counter--;) {
        if (matching->tried >> counter & 1) {
            g_string_append_printf(rivals, "%s, ", events[matching->owner[counter]].name);
            wanted |= events[matching->owner[counter]].counters;
        }
    }
    if (!matching->tried)
        return fail("cannot count '%s': it needs one of counters %s, and none of those is free. "
                    "This CPU has %s; 'xcmiss doctor' says how to free more",
                    events[left_out].name, counters_text(wanted), counters_summary(pmu));
    return fail("too many events: %s%s can only use counters %s, with %d free among them. This CPU "
                "has %s. Leave an event out, and count it in another run",
                rivals->str, events[left_out].name, counters_text(wanted),
                __builtin_popcountll(matching->tried), counters_summary(pmu));
}

int events_place(const struct event_set *set, const struct xen_xcmiss_info *pmu,
                 struct xen_xcmiss_event placed[MAX_EVENTS])
{
    struct matching matching = {.set = set, .free = counters_free(pmu)};
    unsigned assigned = match(&matching);

    if (assigned < set->count)
        return fail_crowded(&matching, assigned, pmu);
    for (unsigned counter = 0; counter < 64; counter++) {
        if (!(matching.taken >> counter & 1))
            continue;

        unsigned event = matching.owner[counter];

        placed[event] = (struct xen_xcmiss_event){.counter = counter};
        for (unsigned type = 0; type < XEN_XCMISS_CORE_TYPES; type++)
            placed[event].select[type] = set->events[event].select[type];
    }
    return 0;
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
