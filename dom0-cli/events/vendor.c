/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/vendor.h"

#include <string.h>

#include "base/fail.h"
#include "events/libpfm.h"
#include "events/names.h"
#include "events/tables.h"

const char *vendor_keep(char *text)
{
    static GStringChunk *strings;
    g_autofree char *given = text;

    if (!strings)
        strings = g_string_chunk_new(1 << 16);
    return g_string_chunk_insert_const(strings, given);
}

const char *vendor_key(const char *name)
{
    return vendor_keep(g_strdelimit(g_ascii_strup(name, -1), ".", ':'));
}

static int compare_keys(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

GTree *vendor_tree_new(void)
{
    return g_tree_new_full(compare_keys, NULL, NULL, g_free);
}

void vendor_tree_add(GTree *events, const struct vendor_event *event)
{
    const char *key = vendor_key(event->name);

    if (!g_tree_lookup(events, key))
        g_tree_insert(events, (gpointer)key, g_memdup2(event, sizeof(*event)));
}

/*
 * libpfm4 also reaches an event through aliases, defaults and lists of umasks. `full_name` is its
 * own spelling of what it has encoded, EVENT:UMASK:..., and each part of that must be right.
 */
static int check_libpfm(const struct core_type *type, const char *full_name)
{
    g_auto(GStrv) parts = g_strsplit(full_name, ":", -1);

    for (char **umask = parts + 1; *umask; umask++) {
        g_autofree char *name = g_strjoin(".", parts[0], *umask, NULL);
        struct vendor_event ours, theirs;

        if (!names_find(type->core, name, &ours))
            continue;
        if (libpfm_find(type->libpfm, name, &theirs, NULL) > 0 && theirs.code != ours.code)
            return fail("libpfm4 has a wrong code for %s: write that name on its own, so that "
                        "xcmiss can correct it, or give a raw code",
                        name);
    }
    return 0;
}

int vendor_find(const struct xen_xcmiss_info *pmu, unsigned type, const char *name,
                struct vendor_event *event)
{
    struct core_type core = cpu_model_of(pmu).types[type];
    g_autofree char *prefix = g_strconcat(core.libpfm ?: "", "::", NULL);

    if (!g_ascii_strncasecmp(name, prefix, strlen(prefix)))
        name += strlen(prefix);
    if (names_find(core.core, name, event))
        return 1;

    GTree *table = tables_of(pmu, type);

    if (!table)
        return -1;

    const struct vendor_event *listed = g_tree_lookup(table, vendor_key(name));

    if (listed) {
        *event = *listed;
        return 1;
    }

    const char *full_name;
    int found = libpfm_find(core.libpfm, name, event, &full_name);

    if (found > 0 && check_libpfm(&core, full_name) < 0)
        return -1;
    return found;
}

static gboolean copy_event(gpointer key G_GNUC_UNUSED, gpointer event, gpointer events)
{
    vendor_tree_add(events, event);
    return FALSE;
}

GTree *vendor_events(const struct xen_xcmiss_info *pmu)
{
    struct core_type core = cpu_model_of(pmu).types[XEN_XCMISS_CORE_MAIN];
    GTree *table = tables_of(pmu, XEN_XCMISS_CORE_MAIN);

    if (!table)
        return NULL;

    GTree *events = vendor_tree_new();

    /* Ours come last, since they have no descriptions. */
    g_tree_foreach(table, copy_event, events);
    libpfm_add_events(core.libpfm, events);
    names_add_events(core.core, events);
    return events;
}
