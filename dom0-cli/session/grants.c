/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/grants.h"

#include <errno.h>
#include <string.h>

#include "base/fail.h"
#include "events/resolve.h"

static int explain(int error, unsigned domid)
{
    switch (error) {
    case ESRCH:
        return fail("domain %u has gone", domid);
    case ENOENT:
        return fail("domain %u has no grant: 'xcmiss allow' lists those that have", domid);
    case EOPNOTSUPP:
        return fail("domain %u cannot have the counters: that takes a CPU with full-width counter "
                    "writes, and a guest without nested virtualisation",
                    domid);
    default:
        return fail("Xen refused the request: %s", strerror(error));
    }
}

/* One spelling for each event, since all grants share the names. */
static const char *guest_name(const struct session *session, const struct event *event)
{
    const struct xen_xcmiss_label *label;

    return event->portable || strlen(event->name) > sizeof(label->name)
               ? event_name(event, &session->info)
               : event->name;
}

char *grants_allow(struct session *session, unsigned domid)
{
    struct xen_xcmiss_label *labels = hypervisor_buffer(session->hypervisor);
    const char *names[MAX_EVENTS + 1] = {0};
    struct xen_xcmiss_op op = {.cmd = XEN_XCMISS_grant,
                               .session = session->id,
                               .nr = session->events.count,
                               .buffer = (uintptr_t)labels,
                               .cursor = domid};

    if (!(session->info.flags & XEN_XCMISS_INFO_GRANTS)) {
        fail("this Xen cannot grant the counters: build it with CONFIG_XCMISS_GUEST=y");
        return NULL;
    }
    for (unsigned i = 0; i < op.nr; i++) {
        names[i] = guest_name(session, &session->events.events[i]);
        labels[i] = (struct xen_xcmiss_label){.slot = session->slots[i]};
        memcpy(labels[i].name, names[i], MIN(strlen(names[i]), sizeof(labels[i].name)));
    }

    int error = hypervisor_call(session->hypervisor, &op);

    if (!error)
        return g_strjoinv(",", (char **)names);
    explain(error, domid);
    return NULL;
}

int grants_revoke(struct hypervisor *hypervisor, unsigned domid)
{
    struct xen_xcmiss_op op = {.cmd = XEN_XCMISS_revoke, .cursor = domid};
    int error = hypervisor_call(hypervisor, &op);

    return error ? explain(error == EOPNOTSUPP ? ENOENT : error, domid) : 0;
}

json_t *grants_list(struct hypervisor *hypervisor, const struct xen_xcmiss_info *info)
{
    struct session last = {.hypervisor = hypervisor, .id = info->session};
    const struct xen_xcmiss_totals *page = hypervisor_buffer(hypervisor);
    json_auto_t *grants = json_array();

    /* Every grant is made in a session. */
    for (uint64_t cursor = 0; last.id && cursor != XEN_XCMISS_DONE;) {
        int count = session_get(&last, XEN_XCMISS_get_totals,
                                HYPERVISOR_BUFFER_SIZE / sizeof(*page), &cursor);

        if (count < 0)
            return NULL;
        for (int i = 0; i < count; i++) {
            if (page[i].vcpu || !(page[i].flags & XEN_XCMISS_TOTALS_GRANTED))
                continue;

            g_autofree char *name = hypervisor_domain_name(hypervisor, page[i].domid)
                                        ?: g_strdup_printf("Domain-%u", page[i].domid);

            json_array_append_new(grants, json_pack("{siss}", "id", page[i].domid, "name", name));
        }
    }
    return json_incref(grants);
}
