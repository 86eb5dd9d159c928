/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xcmiss allow: lets a domain's programs read their own counts, or no longer. */
#include <string.h>

#include "base/fail.h"
#include "base/json.h"
#include "base/options.h"
#include "base/text.h"
#include "commands/commands.h"
#include "session/access.h"

/* Returns the id. A name that is another domain's id could mean either. */
static int find_domain(struct hypervisor *hypervisor, const char *wanted)
{
    g_autoptr(Host) host = hypervisor_describe(hypervisor, true);
    int found = -1;

    if (!host)
        return -1;
    array_foreach (const struct host_domain, domain, host->domains) {
        int id = domain->id;
        g_autofree char *number = g_strdup_printf("%d", id);

        if (strcmp(domain->name, wanted) != 0 && strcmp(number, wanted) != 0)
            continue;
        if (found >= 0)
            return fail("'%s' could be domain %d or %d: rename one of them", wanted, found, id);
        found = id;
    }
    return found >= 0 ? found : fail("there is no domain '%s': see 'xl list'", wanted);
}

static int allow(unsigned domid, const char *events)
{
    struct session session;
    g_autofree char *names =
        session_join(&session, events, false) < 0 ? NULL : access_allow(&session, domid);

    session_leave(&session);
    if (!names)
        return -1;
    printf("Domain %u may read %s.\n"
           "Xen counts these until you run 'xcmiss allow --revoke %u'.\n",
           domid, names, domid);
    return 0;
}

static int list(struct hypervisor *hypervisor)
{
    struct xen_xcmiss_info info;
    json_auto_t *domains = hypervisor_probe(hypervisor, &info) ? NULL : access_list(hypervisor);
    const json_t *domain;
    size_t index;

    json_array_foreach (domains, index, domain) {
        g_autofree char *name = text_printable(text_at(domain, "name"));

        printf("%d\t%s\n", (int)integer_at(domain, "id"), name);
    }
    return domains ? 0 : -1;
}

static int change(struct hypervisor *hypervisor, const char *domain, const char *events,
                  bool revoke)
{
    struct xen_xcmiss_info info;
    enum obstacle obstacle = hypervisor_probe(hypervisor, &info);
    int domid = obstacle && obstacle != OBSTACLE_STATUS ? -1 : find_domain(hypervisor, domain);

    if (domid < 0)
        return -1;
    return revoke ? access_revoke(hypervisor, domid) : allow(domid, events);
}

int command_allow(int argc, char **argv)
{
    const char *events = NULL;
    bool revoke = false;
    struct command_line line = {
        .synopsis = "[OPTION...] [DOMAIN]",
        .description =
            "Let programs in DOMAIN (a name or an id) count the misses of their own code, by\n"
            "reading the counters with RDPMC. Allow only a domain that you trust, because\n"
            "RDPMC can read every other running counter too.\n\n"
            "Examples:\n"
            "  xcmiss allow web1            # give web1 access to the counters\n"
            "  xcmiss allow                 # list the domains that have access\n"
            "  xcmiss allow --revoke web1   # take it away again",
        .options = (const struct option_spec[]){EVENTS_OPTION(&events),
                                                {"revoke", 0, OPTION_FLAG, &revoke, NULL,
                                                 "take the access away: RDPMC then reads 0"},
                                                {0}},
        .max_operands = 1,
    };

    if (options_parse(&line, argc, argv))
        return -1;
    if ((events || revoke) && !line.operand_count)
        return fail_usage("name a domain: see 'xcmiss allow --help'");
    if (events && revoke)
        return fail_usage("--revoke takes back all events: leave -e out");

    struct hypervisor *hypervisor = hypervisor_open(NULL);
    int status = !hypervisor          ? -1
                 : line.operand_count ? change(hypervisor, line.operands[0], events, revoke)
                                      : list(hypervisor);

    hypervisor_close(hypervisor);
    return status;
}
