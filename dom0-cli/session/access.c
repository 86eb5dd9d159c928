/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/access.h"

#include <errno.h>
#include <string.h>

#include "base/fail.h"
#include "events/counters.h"
#include "events/resolve.h"

static int explain(int error, unsigned domid)
{
    switch (error) {
    case ESRCH:
        return fail("domain %u has gone", domid);
    case ENOENT:
        return fail("domain %u has no counter access: 'xcmiss allow' lists those that have", domid);
    case E2BIG:
        return fail("domain %u would have more than %d events: revoke its access first", domid,
                    XEN_XCMISS_MAX_EVENTS);
    case EOPNOTSUPP:
        return fail("domain %u cannot have the counters: counter access needs a CPU with "
                    "full-width counter writes, and a guest without nested virtualisation",
                    domid);
    default:
        return fail("Xen refused the request: %s", strerror(error));
    }
}

/* A program finds an event under its usual spelling, however that was typed here. */
static const char *name_in_guest(const struct session *session, const struct event *event)
{
    const struct xen_xcmiss_label *label;

    if (event->portable || strlen(event->name) > sizeof(label->name))
        return event_name(event, &session->info);
    return event->name;
}

/* A library that cannot add counters up reads the first term alone, so the order matters. */
static struct xen_xcmiss_label make_label(const struct session *session, const struct event *event,
                                          const char *name)
{
    const struct xen_xcmiss_info *info = &session->info;
    struct event_terms terms = event_terms(event);
    struct xen_xcmiss_label label = {.nr_slots = terms.count};

    memcpy(label.name, name, MIN(strlen(name), sizeof(label.name)));
    for (unsigned i = 0; i < terms.count; i++)
        label.slots[i] = counters_find(info->events, info->nr_events, terms.selects[i])->slot;
    return label;
}

char *access_allow(struct session *session, unsigned domid)
{
    const struct event_set *set = &session->events;
    struct xen_xcmiss_label labels[MAX_EVENTS];
    const char *names[MAX_EVENTS + 1] = {0};

    if (!(session->info.flags & XEN_XCMISS_INFO_ACCESS)) {
        fail("this Xen cannot give counter access: build it with CONFIG_XCMISS_GUEST=y");
        return NULL;
    }
    for (unsigned i = 0; i < set->count; i++) {
        names[i] = name_in_guest(session, &set->events[i]);
        labels[i] = make_label(session, &set->events[i], names[i]);
    }

    int error =
        hypervisor_allow_access(session->hypervisor, session->reader, domid, labels, set->count);

    if (!error)
        return g_strjoinv(",", (char **)names);
    explain(error, domid);
    return NULL;
}

int access_revoke(struct hypervisor *hypervisor, unsigned domid)
{
    int error = hypervisor_revoke_access(hypervisor, domid);

    if (error == EOPNOTSUPP)
        error = ENOENT;
    return error ? explain(error, domid) : 0;
}

json_t *access_list(struct hypervisor *hypervisor)
{
    g_autoptr(GArray) domains = g_array_new(FALSE, FALSE, sizeof(struct xen_xcmiss_access));
    int error = hypervisor_get_access(hypervisor, domains);

    if (error && error != EOPNOTSUPP) {
        explain(error, 0);
        return NULL;
    }

    json_t *list = json_array();

    array_foreach (const struct xen_xcmiss_access, domain, domains) {
        g_autofree char *name = hypervisor_domain_name(hypervisor, domain->domid);

        if (!name)
            name = g_strdup_printf("Domain-%u", domain->domid);
        json_array_append_new(list, json_pack("{siss}", "id", domain->domid, "name", name));
    }
    return list;
}
