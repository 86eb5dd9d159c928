/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/vendor.h"

#include <perfmon/pfmlib.h>
#include <string.h>

#include "base/fail.h"

/*
 * Left to itself, libpfm4 offers only the table that CPUID selects, and dom0's CPUID is not the
 * host's. So every table is unlocked, and every name is given with its table.
 */
static bool start_library(void)
{
    static const char variable[] = "LIBPFM_ENCODE_INACTIVE";
    static bool tried, started;

    if (!tried) {
        bool ours = !g_getenv(variable);

        g_setenv(variable, "1", FALSE);
        started = pfm_initialize() == PFM_SUCCESS;
        tried = true;
        /* Commands that we run must not inherit it. */
        if (ours)
            g_unsetenv(variable);
    }
    return started;
}

static bool find_table(const char *table, pfm_pmu_info_t *info)
{
    if (!table || !start_library())
        return false;
    /* The library may be newer than its header, so PFM_PMU_MAX is no bound. */
    for (int pmu = PFM_PMU_NONE + 1; pmu < 4 * PFM_PMU_MAX; pmu++) {
        *info = (pfm_pmu_info_t){.size = sizeof(*info)};
        if (pfm_get_pmu_info(pmu, info) == PFM_SUCCESS && !strcmp(info->name, table))
            return true;
    }
    return false;
}

bool vendor_has_table(const char *table)
{
    pfm_pmu_info_t info;

    return find_table(table, &info);
}

int vendor_encode(const char *table, const char *name, uint64_t *select)
{
    if (!table || !start_library())
        return 0;

    g_autofree char *prefix = g_strconcat(table, "::", NULL);

    if (!g_ascii_strncasecmp(name, prefix, strlen(prefix)))
        name += strlen(prefix);
    if (strstr(name, "::"))
        return fail("this CPU's events are in libpfm4's table '%s': leave the prefix out", table);

    g_autofree char *qualified = g_strconcat(prefix, name, NULL);
    uint64_t codes[8];
    pfm_pmu_encode_arg_t request = {
        .codes = codes, .count = G_N_ELEMENTS(codes), .size = sizeof(request)};
    int error = pfm_get_os_event_encoding(qualified, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &request);

    if (error == PFM_ERR_NOTFOUND)
        return 0;
    if (error)
        return fail("libpfm4 says '%s'; 'xcmiss list %.*s' shows its forms", pfm_strerror(error),
                    (int)strcspn(name, ":."), name);
    if (request.count != 1)
        return fail("it needs a second control register, which xcmiss does not program");
    *select = codes[0];
    return 1;
}

static void add_event(GTree *events, int index)
{
    pfm_event_info_t event = {.size = sizeof(event)};
    bool has_umasks = false;

    if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t umask = {.size = sizeof(umask)};

        if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &umask) != PFM_SUCCESS ||
            umask.type != PFM_ATTR_UMASK)
            continue;
        g_tree_insert(events, g_strconcat(event.name, ":", umask.name, NULL), g_strdup(umask.desc));
        has_umasks = true;
    }
    if (!has_umasks)
        g_tree_insert(events, g_strdup(event.name), g_strdup(event.desc));
}

static int compare_names(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

GTree *vendor_events(const char *table)
{
    GTree *events = g_tree_new_full(compare_names, NULL, g_free, g_free);
    pfm_pmu_info_t info;

    if (find_table(table, &info))
        for (int index = info.first_event; index >= 0; index = pfm_get_event_next(index))
            add_event(events, index);
    return events;
}
