/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What can be said of events without knowing the CPU, and so of those in stored runs too. */
#include "events/events.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

const char *event_filter(const struct event *event)
{
    uint64_t select = event->select[XEN_XCMISS_CORE_MAIN] | event->select[XEN_XCMISS_CORE_ATOM];
    bool user = select & XEN_XCMISS_SELECT_USR, kernel = select & XEN_XCMISS_SELECT_OS;

    /* A stored run need not carry encodings. */
    if (!select) {
        const char *suffix = strrchr(event->name, ':') ?: "";
        user = !g_ascii_strcasecmp(suffix, ":u");
        kernel = !g_ascii_strcasecmp(suffix, ":k");
    }
    return user == kernel ? "" : user ? ":u" : ":k";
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
