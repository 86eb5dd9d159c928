/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/libpfm.h"

#include <perfmon/pfmlib.h>
#include <string.h>

#include "base/fail.h"
#include "events/constraints.h"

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

int libpfm_find(const char *table, const char *name, struct vendor_event *event,
                const char **full_name)
{
    if (!table || strstr(name, "::") || !start_library())
        return 0;

    g_autofree char *qualified = g_strconcat(table, "::", name, NULL), *spelled = NULL;
    uint64_t codes[8];
    pfm_pmu_encode_arg_t request = {
        .codes = codes, .count = G_N_ELEMENTS(codes), .fstr = &spelled, .size = sizeof(request)};
    int error = pfm_get_os_event_encoding(qualified, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &request);

    if (error == PFM_ERR_NOTFOUND || error == PFM_ERR_ATTR)
        return 0;
    if (error)
        return fail("libpfm4 says '%s'; 'xcmiss list %.*s' shows its forms", pfm_strerror(error),
                    (int)strcspn(name, ":."), name);

    uint64_t rings = codes[0] & SELECT_RINGS;

    if (!rings)
        return fail("its modifiers leave no privilege level to count in");
    *event = (struct vendor_event){
        .code = codes[0] & ~(SELECT_CONTROL | (rings == SELECT_RINGS ? rings : 0)),
        .counters = UINT64_MAX,
        .refusal = request.count > 1 ? needs_second_register : NULL,
    };
    if (full_name)
        *full_name = g_intern_string(strstr(spelled, "::") + 2);
    return 1;
}

static void add_name(GTree *events, const char *name, const char *umask, const char *description)
{
    vendor_tree_add(events,
                    &(struct vendor_event){.name = vendor_keep(g_strjoin(":", name, umask, NULL)),
                                           .description = description,
                                           .source = "libpfm4"});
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
        add_name(events, event.name, umask.name, umask.desc);
        has_umasks = true;
    }
    if (!has_umasks)
        add_name(events, event.name, NULL, event.desc);
}

void libpfm_add_events(const char *table, GTree *events)
{
    pfm_pmu_info_t info;

    if (find_table(table, &info))
        for (int index = info.first_event; index >= 0; index = pfm_get_event_next(index))
            add_event(events, index);
}
