/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/events.h"

#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "events/counters.h"
#include "events/models.h"
#include "events/resolve.h"

/* perf's braces group events, as every list here is. */
#define SEPARATORS ",{} \t\r\n"

enum {
    LONGEST_LIST = 4096
};

static bool has_name(const struct event_set *set, const char *name)
{
    for (unsigned i = 0; i < set->count; i++)
        if (!g_ascii_strcasecmp(set->events[i].name, name))
            return true;
    return false;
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
        if (set->count == 1 || counters_suffice(set, pmu) || !has_name(set, first_to_go[i]))
            continue;
        notice("not counting %s: this CPU has %s", first_to_go[i], counters_summary(pmu));
        remove_event(set, first_to_go[i]);
    }
    return 0;
}

int events_resolve(const char *list, const struct xen_xcmiss_info *pmu, struct event_set *set)
{
    *set = (struct event_set){0};
    if (!list)
        return resolve_defaults(pmu, set);
    if (strlen(list) > LONGEST_LIST)
        return fail_usage("the list of events is longer than %d bytes", LONGEST_LIST);

    g_auto(GStrv) names = g_strsplit_set(list, SEPARATORS, -1);

    for (char **name = names; *name; name++) {
        if (!**name || has_name(set, *name))
            continue;
        if (set->count == MAX_EVENTS)
            return fail("too many events: Xen counts at most %d at once, and this CPU has %s. "
                        "Leave some out, and count them in another run",
                        MAX_EVENTS, counters_summary(pmu));
        if (event_resolve(*name, pmu, &set->events[set->count]))
            return fail_with(failure_status(), "cannot count '%s': %s", *name, failure_message());
        set->count++;
    }
    if (!set->count)
        return fail_usage("the list of events is empty: 'xcmiss list' shows the names");
    return 0;
}

char *events_running(const struct xen_xcmiss_info *pmu)
{
    GString *list = g_string_new(NULL);

    for (unsigned i = 0; i < MIN(pmu->nr_events, MAX_EVENTS); i++)
        g_string_append_printf(list, "%s%s", i ? "," : "", event_name(pmu->events[i].select, pmu));
    return g_string_free(list, FALSE);
}
