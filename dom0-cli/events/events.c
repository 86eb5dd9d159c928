/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/events.h"

#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/options.h"
#include "events/counters.h"
#include "events/models.h"
#include "events/portable.h"
#include "events/resolve.h"
#include "events/spelling.h"
#include "events/tables.h"

enum {
    LONGEST_LIST = 4096,
    LONGEST_EVENT = 256,
};

static const struct event *find_name(const struct event_set *set, const char *name)
{
    for (unsigned i = 0; i < set->count; i++)
        if (!g_ascii_strcasecmp(set->events[i].name, name))
            return &set->events[i];
    return NULL;
}

static void remove_event(struct event_set *set, const char *name)
{
    unsigned kept = 0;

    for (unsigned i = 0; i < set->count; i++)
        if (strcmp(set->events[i].name, name) != 0)
            set->events[kept++] = set->events[i];
    set->count = kept;
}

static struct event_set known_defaults(const struct xen_xcmiss_info *pmu, bool quietly)
{
    g_auto(GStrv) names = g_strsplit(DEFAULT_EVENTS, ",", -1);
    struct event_set set = {0};

    for (char **name = names; *name; name++) {
        if (!event_resolve(*name, pmu, &set.events[set.count]))
            set.count++;
        else if (!quietly)
            notice("not counting %s: %s", *name, failure_message());
    }
    return set;
}

struct event_set events_default(const struct xen_xcmiss_info *pmu)
{
    return known_defaults(pmu, true);
}

/* Those of the default events that this CPU has, and has counters for. */
static int resolve_defaults(const struct xen_xcmiss_info *pmu, struct event_set *set)
{
    static const char *const first_to_go[] = {"llc-references", "cycles", "instructions"};

    *set = known_defaults(pmu, false);
    if (!set->count)
        return fail("none of the default events can be counted on %s: name others with -e",
                    cpu_model_name(pmu));
    for (size_t i = 0; i < G_N_ELEMENTS(first_to_go); i++) {
        if (set->count == 1 || counters_suffice(set, pmu) || !find_name(set, first_to_go[i]))
            continue;
        notice("not counting %s: this CPU has %s", first_to_go[i], counters_summary(pmu));
        remove_event(set, first_to_go[i]);
    }
    return 0;
}

/* An event that is typed twice is counted once. */
static int add_event(struct event_set *set, const char *typed, const struct xen_xcmiss_info *pmu)
{
    struct event event;

    if (strlen(typed) > LONGEST_EVENT)
        return fail_usage("an event is longer than %d bytes: is a comma or a slash missing?",
                          LONGEST_EVENT);
    if (event_resolve(typed, pmu, &event) < 0)
        return fail_with(failure_status(), "cannot count '%s': %s", typed, failure_message());

    const struct event *namesake = find_name(set, event.name);

    if (namesake && event_raw_name(namesake) != event_raw_name(&event))
        return fail_usage("two events are called '%s': choose another name= for one of them",
                          event.name);
    if (namesake)
        return 0;
    if (set->count == MAX_EVENTS)
        return fail("too many events: Xen counts at most %d at once, and this CPU has %s. "
                    "Leave some out, and count them in another run",
                    MAX_EVENTS, counters_summary(pmu));
    set->events[set->count++] = event;
    return 0;
}

int events_resolve(const char *list, const struct xen_xcmiss_info *pmu, struct event_set *set)
{
    *set = (struct event_set){0};
    /* A wrong path is a mistake even where no name needs it. */
    if (vendor_tables_path && !tables_of(pmu, XEN_XCMISS_CORE_MAIN))
        return -1;
    if (!list)
        return resolve_defaults(pmu, set);
    if (strlen(list) > LONGEST_LIST)
        return fail_usage("the list of events is longer than %d bytes", LONGEST_LIST);

    g_auto(GStrv) names = spelling_split(list);

    for (char **name = names; *name; name++)
        if (add_event(set, *name, pmu) < 0)
            return -1;
    if (!set->count)
        return fail_usage("the list of events is empty: 'xcmiss list' shows the names");
    return 0;
}

/*
 * If `event` is the first term of a portable sum whose others are running too, makes it that sum.
 * Returns a bitmap of those others' places in pmu->events.
 */
static unsigned complete_sum(struct event *event, const struct xen_xcmiss_info *pmu)
{
    struct cpu_model model = cpu_model_of(pmu);
    uint64_t select = event->select[XEN_XCMISS_CORE_MAIN];

    for (const struct portable_event *portable = portable_events; portable->name; portable++) {
        const struct encoding *row = portable_encoding(portable, &model, XEN_XCMISS_CORE_MAIN);
        struct event sum = *event;
        unsigned entries = 0;

        if (!row || !row->added[0] || row->code != (select & ~SELECT_RINGS))
            continue;
        for (unsigned term = 0; term + 1 < MAX_TERMS && row->added[term]; term++) {
            uint64_t added[XEN_XCMISS_CORE_TYPES] = {row->added[term] | (select & SELECT_RINGS)};
            const struct xen_xcmiss_event *running =
                counters_find(pmu->events, pmu->nr_events, added);

            if (!running)
                return 0;
            sum.added[term] = added[XEN_XCMISS_CORE_MAIN];
            entries |= 1U << (running - pmu->events);
        }
        *event = sum;
        return entries;
    }
    return 0;
}

char *events_running(const struct xen_xcmiss_info *pmu)
{
    struct event events[XEN_XCMISS_MAX_SLOTS] = {0};
    GString *list = g_string_new(NULL);
    unsigned in_sums = 0;

    for (unsigned i = 0; i < pmu->nr_events; i++) {
        memcpy(events[i].select, pmu->events[i].select, sizeof(events[i].select));
        in_sums |= complete_sum(&events[i], pmu);
    }
    for (unsigned i = 0; i < pmu->nr_events; i++)
        if (!(in_sums >> i & 1))
            g_string_append_printf(list, "%s%s", list->len ? "," : "", event_name(&events[i], pmu));
    return g_string_free(list, FALSE);
}
