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
static uint32_t access_leaf;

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
            access_leaf = leaf + XEN_XCMISS_CPUID_LEAF;
            return 0;
        }
    }
    return xcmiss_fail("this is no Xen domain, or /sys/hypervisor is missing: run the program in "
                       "a Linux domain of a host with the xcmiss patches");
}

enum xcmiss_access_state xcmiss_access_state(void)
{
    uint32_t words[4];

    ask(access_leaf, 0, words);
    if (words[0] == XEN_XCMISS_MAGIC)
        return words[1] == xcmiss_events.access ? XCMISS_IN_FORCE : XCMISS_SPOILED;
    return words[1] < xcmiss_events.access ? XCMISS_REVOKED : XCMISS_SPOILED;
}

static void add_event(struct xcmiss_events *events, uint32_t rdpmc, const char *name)
{
    events->rdpmc[events->count] = rdpmc;
    snprintf(events->names[events->count++], sizeof(*events->names), "%s", name);
}

/* To the event that was added last. */
static void add_term(struct xcmiss_events *events, uint32_t rdpmc)
{
    events->terms[events->term_count++] = (struct xcmiss_term){events->count - 1, rdpmc};
}

static void read_event(struct xcmiss_events *allowed, unsigned number)
{
    uint32_t label[9] = {0}, terms[4];

    ask(access_leaf, 1 + 2 * number, label);
    ask(access_leaf, 2 + 2 * number, label + 4);
    ask(access_leaf, XEN_XCMISS_CPUID_TERMS + number, terms);
    if (!label[1])
        return;
    add_event(allowed, label[0], (const char *)(label + 1));
    for (unsigned i = 1; i <= terms[0] && i < XEN_XCMISS_MAX_TERMS; i++)
        add_term(allowed, terms[i]);
}

static int read_access(struct xcmiss_events *allowed)
{
    uint32_t words[4];

    ask(access_leaf, 0, words);
    *allowed = (struct xcmiss_events){.access = words[1], .mask = (1ULL << words[3] % 64) - 1};
    for (unsigned i = 0; words[0] == XEN_XCMISS_MAGIC && i < words[2] && i < XCMISS_MAX_EVENTS; i++)
        read_event(allowed, i);
    if (allowed->count)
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

static int fail_not_allowed(const struct xcmiss_events *allowed, const char *name, int length)
{
    char list[sizeof(allowed->names)] = "";

    for (unsigned i = 0; i < allowed->count; i++)
        snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s%s", i ? "," : "",
                 allowed->names[i]);
    return xcmiss_fail("'%.*s' is not among the allowed events, %s: use those, or add it with "
                       "'xcmiss allow -e EVENTS DOMAIN'",
                       length, name, list);
}

static void copy_event(struct xcmiss_events *to, const struct xcmiss_events *from, unsigned event)
{
    add_event(to, from->rdpmc[event], from->names[event]);
    for (unsigned i = 0; i < from->term_count; i++)
        if (from->terms[i].event == event)
            add_term(to, from->terms[i].rdpmc);
}

int xcmiss_find_events(const char *names, struct xcmiss_events *events)
{
    static const char separators[] = ", \t\r\n";
    struct xcmiss_events allowed;

    if (find_xen() < 0)
        return -1;
    if (read_access(&allowed) < 0)
        return -1;
    *events = allowed;
    if (!names || !names[strspn(names, separators)])
        return 0;

    events->count = events->term_count = 0;
    for (size_t length; *(names += strspn(names, separators)); names += length) {
        length = strcspn(names, separators);

        int found = position(&allowed, names, length);

        if (found < 0)
            return fail_not_allowed(&allowed, names, length);
        if (position(events, names, length) < 0)
            copy_event(events, &allowed, found);
    }
    return 0;
}
