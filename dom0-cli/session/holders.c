/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/holders.h"

#include <string.h>

#include "events/events.h"

enum {
    SHOWN_COMMAND = 60
};

static void add_holder(GPtrArray *holders, const char *who, const struct xen_xcmiss_info *info,
                       unsigned slots)
{
    struct xen_xcmiss_info theirs = *info;

    theirs.nr_events = 0;
    for (unsigned i = 0; i < info->nr_events; i++)
        if (slots >> info->events[i].slot & 1)
            theirs.events[theirs.nr_events++] = info->events[i];
    if (!theirs.nr_events)
        return;

    g_autofree char *events = events_running(&theirs);

    g_ptr_array_add(holders, g_strdup_printf("%s %s", who, events));
}

static char *describe_process(unsigned pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/cmdline", pid);
    g_autofree char *command = NULL;
    size_t length;

    if (!g_file_get_contents(path, &command, &length, NULL) || !length)
        return g_strdup_printf("process %u", pid);
    for (size_t i = 0; i < length - 1; i++)
        if (!command[i])
            command[i] = ' ';

    g_autofree char *shown = g_utf8_make_valid(command, MIN(strlen(command), SHOWN_COMMAND));

    return g_strdup_printf("process %u (%s%s)", pid, shown,
                           strlen(command) > SHOWN_COMMAND ? "..." : "");
}

static const char *join(GPtrArray *parts, const char *separator)
{
    g_ptr_array_add(parts, NULL);

    g_autofree char *text = g_strjoinv(separator, (char **)parts->pdata);

    return g_intern_string(text);
}

struct holders holders_describe(struct hypervisor *hypervisor, const struct xen_xcmiss_info *info)
{
    g_autoptr(GArray) readers = g_array_new(FALSE, FALSE, sizeof(struct xen_xcmiss_reader));
    g_autoptr(GArray) domains = g_array_new(FALSE, FALSE, sizeof(struct xen_xcmiss_access));
    g_autoptr(GPtrArray) holders = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) cures = g_ptr_array_new();

    add_holder(holders, "Xen was booted with xcmiss=always and counts", info, info->always_slots);

    hypervisor_get_readers(hypervisor, readers);
    array_foreach (const struct xen_xcmiss_reader, reader, readers) {
        g_autofree char *process = describe_process(reader->owner.pid);
        g_autofree char *who = g_strdup_printf(
            "%s %s", process,
            reader->flags & XEN_XCMISS_READER_SAMPLING ? "takes samples and counts" : "counts");

        add_holder(holders, who, info, reader->slots);
    }

    hypervisor_get_access(hypervisor, domains);
    array_foreach (const struct xen_xcmiss_access, domain, domains) {
        g_autofree char *who = g_strdup_printf("domain %u may read", domain->domid);

        add_holder(holders, who, info, domain->slots);
    }

    if (!holders->len)
        return (struct holders){"another xcmiss had them a moment ago", "try again"};
    if (readers->len)
        g_ptr_array_add(cures, "stop such a process");
    if (domains->len)
        g_ptr_array_add(cures, "run 'xcmiss allow --revoke DOMAIN'");
    if (info->always_slots)
        g_ptr_array_add(cures, "boot Xen without xcmiss=always");
    return (struct holders){join(holders, "; "), join(cures, ", or ")};
}
