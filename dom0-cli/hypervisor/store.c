/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Domain names, from xenstore. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/fail.h"
#include "hypervisor/handle.h"

#define NAME_PATH "/local/domain/%u/name"

static struct xs_handle *store_of(struct hypervisor *hypervisor)
{
    if (!hypervisor->store)
        hypervisor->store = xs_open(0);
    return hypervisor->store;
}

char *store_read(struct hypervisor *hypervisor, const char *path)
{
    g_autofree char *value =
        store_of(hypervisor) ? xs_read(hypervisor->store, XBT_NULL, path, NULL) : NULL;

    return value && *value ? g_utf8_make_valid(value, -1) : NULL;
}

char *hypervisor_domain_name(struct hypervisor *hypervisor, unsigned domid)
{
    g_autofree char *path = g_strdup_printf(NAME_PATH, domid);

    return store_read(hypervisor, path);
}

int hypervisor_watch_names(struct hypervisor *hypervisor)
{
    int fd = -1;

    if (!store_of(hypervisor) || (fd = xs_fileno(hypervisor->store)) < 0 ||
        !xs_watch(hypervisor->store, "@introduceDomain", "new"))
        return fail("cannot get domain names from xenstore: %s. Is xenstored running?",
                    strerror(errno));
    return fd;
}

void hypervisor_follow_name(struct hypervisor *hypervisor, unsigned domid, bool follow)
{
    g_autofree char *path = g_strdup_printf(NAME_PATH, domid);
    g_autofree char *token = g_strdup_printf("%u", domid);

    /* Without the watch only a later rename is missed. */
    (follow ? xs_watch : xs_unwatch)(hypervisor->store, path, token);
}

bool hypervisor_next_name(struct hypervisor *hypervisor, unsigned *domid)
{
    g_autofree char **event = xs_check_watch(hypervisor->store);

    if (!event)
        return false;

    const char *token = event[XS_WATCH_TOKEN];

    *domid = g_ascii_isdigit(*token) ? g_ascii_strtoull(token, NULL, 10) : NEW_DOMAIN;
    return true;
}
