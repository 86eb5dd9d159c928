/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/grants.h"
#include "base/fail.h"
#include "base/json.h"
#include "commands/doctor/checks.h"

void check_grants(json_t *findings, const struct machine *machine)
{
    if (machine->obstacle || !(machine->pmu.flags & XEN_XCMISS_INFO_GRANTS))
        return;

    json_auto_t *grants = grants_list(machine->hypervisor, &machine->pmu);
    g_autoptr(GString) domains = g_string_new(NULL);
    const json_t *grant;
    size_t index;

    json_array_foreach (grants, index, grant)
        g_string_append_printf(domains, "%s%s (%d)", index ? ", " : "", text_at(grant, "name"),
                               (int)integer_at(grant, "id"));
    if (!grants)
        finding(findings, "grants", VERDICT_SKIPPED, NULL, "%s", failure_message());
    else if (domains->len)
        finding(findings, "grants", VERDICT_NOTE, "'xcmiss allow --revoke DOMAIN' ends a grant",
                "these domains may read the counters: %s", domains->str);
    else
        finding(findings, "grants", VERDICT_OK, NULL, "no domain may read the counters");
}
