/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What can be said of events without knowing the CPU, and so of those in stored runs too. */
#include "events/events.h"

#include <string.h>

const char *select_filter(uint64_t select)
{
    if ((select & SELECT_RINGS) == XEN_XCMISS_SELECT_USR)
        return ":u";
    return (select & SELECT_RINGS) == XEN_XCMISS_SELECT_OS ? ":k" : "";
}

const char *event_filter(const struct event *event)
{
    uint64_t select = event->select[XEN_XCMISS_CORE_MAIN] | event->select[XEN_XCMISS_CORE_ATOM];
    const char *suffix = strrchr(event->name, ':') ?: "";

    /* A stored run need not carry encodings. */
    if (!select && !g_ascii_strcasecmp(suffix, ":u"))
        return ":u";
    return !select && !g_ascii_strcasecmp(suffix, ":k") ? ":k" : select_filter(select);
}

int events_find(const struct event_set *set, const char *portable, const char *filter)
{
    for (unsigned i = 0; portable && i < set->count; i++)
        if (!g_strcmp0(set->events[i].portable, portable) &&
            !strcmp(event_filter(&set->events[i]), filter))
            return i;
    return -1;
}

char *events_list(const struct event_set *set)
{
    GString *list = g_string_new(NULL);

    for (unsigned i = 0; i < set->count; i++)
        g_string_append_printf(list, "%s%s", i ? "," : "", set->events[i].name);
    return g_string_free(list, FALSE);
}
