/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where Intel's tables and Linux's driver differ, these rules take the stricter side. */
#include "events/constraints.h"

#include <glib.h>

#define ON(counter) (UINT64_C(1) << (counter))
#define FIXED(counter) ON(XEN_XCMISS_FIXED_BASE + (counter))
#define FIRST_FOUR 0xf

#define ANY_UMASK (-1)
#define EVENTS(first, last) first, last, ANY_UMASK
#define EVENT(event) EVENTS(event, event)
#define CODE(code) (code) & 0xff, (code)&0xff, (code) >> 8

const char needs_second_register[] =
    "it needs a second control register (off-core response, front-end or load latency), which "
    "xcmiss does not program";
const char belongs_to_no_core[] =
    "its counter is outside the cores and shared by them, so no count of it belongs to one vCPU; "
    "llc-misses is counted in each core";
static const char pair[] = "it needs a merged pair of counters, which xcmiss does not program";

/* The first rule that matches holds. */
static const struct rule {
    unsigned cores;
    unsigned first, last;
    int umask;
    uint64_t counters;
    const char *reason;
} rules[] = {
    {ANY_INTEL, EVENT(0x00), 0,
     "event 0 stands for one of Intel's fixed counters, of which xcmiss offers 'instructions' and "
     "'cycles'"},
    {ANY_INTEL, EVENT(0x2e), GENERAL_COUNTERS, NULL},
    {ANY_INTEL, EVENT(0x3c), GENERAL_COUNTERS, NULL},
    {ANY_INTEL, EVENTS(0xc4, 0xc5), GENERAL_COUNTERS, NULL},
    {ANY_INTEL, CODE(0x00c0), GENERAL_COUNTERS, NULL},

    {ANY_INTEL & ~COVES, CODE(0x01b7), 0, needs_second_register},
    {ANY_INTEL & ~COVES & ~ANY_ATOM, CODE(0x01bb), 0, needs_second_register},
    {ANY_ATOM | OTHER_INTEL, CODE(0x02b7), 0, needs_second_register},
    {COVES | OTHER_INTEL, EVENTS(0x2a, 0x2b), 0, needs_second_register},
    {SKYLAKE_ON, EVENT(0xc6), 0, needs_second_register},
    {BEFORE_SKYLAKE | SKYLAKE_ON, CODE(0x01cd), 0, needs_second_register},
    {COVES, CODE(0x40ad), 0, needs_second_register},
    {COVES, CODE(0x04c2), 0, needs_second_register},
    {TREMONT_ON, CODE(0x05d0), 0, needs_second_register},
    {CRESTMONT | DARKMONT, EVENT(0x27), 0, needs_second_register},
    {BEFORE_SKYLAKE & ~BROADWELL, EVENTS(0xd0, 0xd3), 0,
     "on this CPU it corrupts the counts of the core's other thread (errata BJ122, BV98, HSD29)"},

    {OTHER_INTEL, EVENTS(0x00, 0xff), FIRST_FOUR, NULL},

    {BEFORE_SKYLAKE | SKYLAKE, CODE(0x01c0), ON(1), NULL},
    {BEFORE_SKYLAKE, EVENT(0x48), ON(2), NULL},
    {BEFORE_SKYLAKE, EVENT(0xa3), ON(2), NULL},
    {BEFORE_SKYLAKE, EVENT(0xcd), ON(3), NULL},
    {BEFORE_SKYLAKE, EVENTS(0x00, 0xff), FIRST_FOUR, NULL},

    {SKYLAKE, EVENTS(0xcd, 0xd4), FIRST_FOUR, NULL},

    {ICE_LAKES, EVENTS(0x03, 0x0a), FIRST_FOUR, NULL},
    {ICE_LAKES, EVENTS(0x1f, 0x32), FIRST_FOUR, NULL},
    {ICE_LAKES, EVENTS(0x48, 0x56), FIRST_FOUR, NULL},
    {ICE_LAKES, EVENTS(0x60, 0x8b), FIRST_FOUR, NULL},
    {ICE_LAKES, EVENT(0xa3), FIRST_FOUR, NULL},
    {ICE_LAKES, EVENTS(0xa8, 0xb0), FIRST_FOUR, NULL},
    {ICE_LAKES, EVENTS(0xb7, 0xbd), FIRST_FOUR, NULL},
    {ICE_LAKES, EVENTS(0xd0, 0xe6), FIRST_FOUR, NULL},
    {ICE_LAKES, EVENTS(0xef, 0xf4), FIRST_FOUR, NULL},

    {COVES, CODE(0x04a4), ON(0), NULL},
    {COVES, CODE(0x08a4), ON(0), NULL},
    {COVES, EVENTS(0xcd, 0xce), ON(0), NULL},
    {COVES, EVENTS(0xd0, 0xdf), FIRST_FOUR, NULL},
    {GOLDEN_COVE, EVENTS(0x01, 0x8f), FIRST_FOUR, NULL},
    {GOLDEN_COVE, EVENT(0xa3), FIRST_FOUR, NULL},
    {LION_COVE, EVENT(0x20), FIRST_FOUR, NULL},
    {LION_COVE, CODE(0x0148), ON(2), NULL},
    {LION_COVE, CODE(0x0175), ON(2), NULL},
    {LION_COVE, CODE(0x08a3), ON(2), NULL},
    {LION_COVE, CODE(0x0ca3), ON(2), NULL},
    {LION_COVE, CODE(0x10a4), ON(3), NULL},
    {LION_COVE, CODE(0x01b1), ON(3), NULL},

    {ANY_ZEN | OTHER_AMD, EVENT(0xfff), 0, "it counts nothing by itself: it merges two counters"},
    {ANY_ZEN, EVENT(0x003), 0, pair},
    {ZEN3, EVENT(0x05f), 0, pair},

    {BULLDOZER, EVENTS(0x000, 0x01f), ON(3), NULL},
    {BULLDOZER, EVENTS(0x02d, 0x02e), ON(3), NULL},
    {BULLDOZER, EVENT(0x08f), ON(0), NULL},
    {BULLDOZER, EVENTS(0x0c0, 0x0cf), GENERAL_COUNTERS, NULL},
    {BULLDOZER, EVENTS(0x020, 0x0df), ON(0) | ON(1) | ON(2), NULL},
    {BULLDOZER, EVENTS(0x000, 0xfff), 0, "xcmiss does not know which counters can count it"},
};

static uint64_t fixed_counters(enum core core, uint64_t code)
{
    if (core & ANY_INTEL && code == 0x00c0)
        return FIXED(0);
    return core & ANY_INTEL && code == 0x003c ? FIXED(1) : 0;
}

uint64_t constraint_counters(enum core core, uint64_t code, const char **reason)
{
    /* AMD keeps the top of its twelve-bit event number in bits 35:32. */
    unsigned event = (code & 0xff) | (core & ANY_AMD ? code >> 24 & 0xf00 : 0);
    int umask = code >> 8 & 0xff;

    for (const struct rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
        if (rule->cores & core && event >= rule->first && event <= rule->last &&
            (rule->umask == ANY_UMASK || rule->umask == umask)) {
            *reason = rule->reason;
            return rule->counters | fixed_counters(core, code);
        }
    }
    return GENERAL_COUNTERS;
}
