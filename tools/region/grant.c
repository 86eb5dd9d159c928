/* SPDX-License-Identifier: MIT */
/* Asking Xen, through CPUID, which counters this domain may read. */
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#include <xcmiss.h>

#include "internal.h"

enum {
    FIRST_LEAF = 0x40000000,
    LAST_LEAF = 0x40010000,
    LEAF_STEP = 0x100
};

static __thread char error[512];
static bool paravirtual;
static uint32_t grant_leaf;

int xcmiss_fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error, sizeof(error), format, arguments);
    va_end(arguments);
    return -1;
}

const char *xcmiss_error(void)
{
    return error;
}

/* A PV guest's CPUID reaches Xen for certain only behind a prefix, which is fatal elsewhere. */
static void ask(uint32_t leaf, uint32_t subleaf, uint32_t out[4])
{
    if (paravirtual)
        __asm__ volatile("ud2; .ascii \"xen\"; cpuid"
                         : "=a"(out[0]), "=b"(out[1]), "=c"(out[2]), "=d"(out[3])
                         : "a"(leaf), "c"(subleaf));
    else
        __asm__ volatile("cpuid"
                         : "=a"(out[0]), "=b"(out[1]), "=c"(out[2]), "=d"(out[3])
                         : "a"(leaf), "c"(subleaf));
}

static int find_xen(void)
{
    FILE *file = fopen("/sys/hypervisor/guest_type", "re");
    char type[8] = "";
    uint32_t words[4];

    if (file) {
        paravirtual = fgets(type, sizeof(type), file) && !strcmp(type, "PV\n");
        fclose(file);
    }
    for (uint32_t leaf = FIRST_LEAF; *type && leaf < LAST_LEAF; leaf += LEAF_STEP) {
        ask(leaf, 0, words);
        if (!memcmp(words + 1, "XenVMMXenVMM", 12)) {
            grant_leaf = leaf + XEN_XCMISS_CPUID_LEAF;
            return 0;
        }
    }
    return xcmiss_fail("this is no Xen domain, or /sys/hypervisor is missing: run the program in "
                       "a Linux domain of a host with the xcmiss patches");
}

enum xcmiss_grant_state xcmiss_grant_state(void)
{
    uint32_t words[4];

    ask(grant_leaf, 0, words);
    if (words[0] == XEN_XCMISS_MAGIC)
        return words[1] == xcmiss_events.grant ? XCMISS_IN_FORCE : XCMISS_SPOILED;
    return words[1] < xcmiss_events.grant ? XCMISS_REVOKED : XCMISS_SPOILED;
}

static void add_event(struct xcmiss_events *events, uint32_t rdpmc, const char *name)
{
    events->rdpmc[events->count] = rdpmc;
    snprintf(events->names[events->count++], sizeof(*events->names), "%s", name);
}

static int read_grant(struct xcmiss_events *granted)
{
    uint32_t grant[4], slot[9] = {0};

    ask(grant_leaf, 0, grant);
    *granted = (struct xcmiss_events){.grant = grant[1], .mask = (1ULL << grant[3] % 64) - 1};
    for (unsigned i = 0; grant[0] == XEN_XCMISS_MAGIC && i < grant[2] && i < XCMISS_MAX_EVENTS;
         i++) {
        ask(grant_leaf, 1 + 2 * i, slot);
        ask(grant_leaf, 2 + 2 * i, slot + 4);
        if (slot[1])
            add_event(granted, slot[0], (const char *)(slot + 1));
    }
    if (granted->count)
        return 0;
    return xcmiss_fail("this domain may not read the counters: in dom0, on a Xen with the xcmiss "
                       "patches, run 'xcmiss allow DOMAIN'");
}

static int position(const struct xcmiss_events *events, const char *name, size_t length)
{
    for (unsigned i = 0; i < events->count; i++)
        if (!strncasecmp(events->names[i], name, length) && !events->names[i][length])
            return i;
    return -1;
}

static int fail_ungranted(const struct xcmiss_events *granted, const char *name, int length)
{
    char list[sizeof(granted->names)] = "";

    for (unsigned i = 0; i < granted->count; i++)
        snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s%s", i ? "," : "",
                 granted->names[i]);
    return xcmiss_fail("'%.*s' is not among the granted events, %s: use those, or grant it with "
                       "'xcmiss allow -e EVENTS DOMAIN'",
                       length, name, list);
}

int xcmiss_find_events(const char *names, struct xcmiss_events *events)
{
    static const char separators[] = ", \t\r\n";
    struct xcmiss_events granted;

    if (find_xen() < 0 || read_grant(&granted) < 0)
        return -1;
    *events = granted;
    if (!names || !names[strspn(names, separators)])
        return 0;

    events->count = 0;
    for (size_t length; *(names += strspn(names, separators)); names += length) {
        length = strcspn(names, separators);

        int found = position(&granted, names, length);

        if (found < 0)
            return fail_ungranted(&granted, names, length);
        if (position(events, names, length) < 0)
            add_event(events, granted.rdpmc[found], granted.names[found]);
    }
    return 0;
}
