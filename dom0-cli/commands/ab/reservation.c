/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/reservation.h"

#include "base/fail.h"
#include "base/text.h"
#include "events/counters.h"
#include "events/spelling.h"

/* Each group has it, so that figures per instruction come from one stretch of time. */
#define IN_EVERY_GROUP "instructions"

static bool fits(const char *list, const struct xen_xcmiss_info *pmu)
{
    struct event_set set;

    return !events_resolve(list, pmu, &set) && counters_suffice(&set, pmu);
}

/* To the first group that has room, or else to a new one. */
static void add_event(GPtrArray *groups, const char *name, const struct xen_xcmiss_info *pmu)
{
    for (unsigned i = 0; i <= groups->len; i++) {
        const char *group = i < groups->len ? groups->pdata[i] : IN_EVERY_GROUP;
        const char *longer = text_keep(g_strjoin(",", group, name, NULL));

        if (!fits(longer, pmu))
            continue;
        if (i == groups->len)
            g_ptr_array_add(groups, NULL);
        groups->pdata[i] = (char *)longer;
        return;
    }
    g_ptr_array_add(groups, (char *)g_intern_string(name));
}

static GPtrArray *divide(const char *events, const struct xen_xcmiss_info *pmu)
{
    g_auto(GStrv) names = spelling_split(events);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    struct event_set set;

    for (char **name = names; *name && !fits(events, pmu); name++) {
        if (events_resolve(*name, pmu, &set))
            return NULL;
        add_event(groups, *name, pmu);
    }
    if (!groups->len)
        g_ptr_array_add(groups, (char *)g_intern_string(events));
    return g_steal_pointer(&groups);
}

static void leave(struct reservation *reservation)
{
    if (reservation->held)
        session_leave(&reservation->session);
    reservation->held = NULL;
}

int reservation_switch(struct reservation *reservation, const char *group)
{
    if (group == reservation->held)
        return 0;
    leave(reservation);
    reservation->held = group;
    if (!session_join(&reservation->session, group, false))
        return 0;
    leave(reservation);
    return -1;
}

int reservation_take(struct reservation *reservation, struct hypervisor *hypervisor,
                     const char *events)
{
    struct xen_xcmiss_info pmu;
    struct event_set set;

    if (hypervisor_probe(hypervisor, &pmu))
        return -1;
    if (!events) {
        if (events_resolve(NULL, &pmu, &set))
            return -1;
        events = text_keep(events_list(&set));
    }
    reservation->groups = divide(events, &pmu);
    return reservation->groups ? reservation_switch(reservation, reservation->groups->pdata[0])
                               : -1;
}

void reservation_release(struct reservation *reservation)
{
    leave(reservation);
    g_clear_pointer(&reservation->groups, g_ptr_array_unref);
}
