/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the names that users type to what the hypervisor needs to count them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include <xcmiss.h>

#define MAX_EVENTS XEN_XCMISS_MAX_EVENTS
#define MAX_TERMS XEN_XCMISS_MAX_TERMS
#define DEFAULT_EVENTS "cycles,instructions,llc-references,llc-misses"
#define SELECT_RINGS ((uint64_t)(XEN_XCMISS_SELECT_USR | XEN_XCMISS_SELECT_OS))
/* The interrupt and enable bits are the hypervisor's, though libpfm4 and its users set them. */
#define SELECT_CONTROL (UINT64_C(1) << 20 | UINT64_C(1) << 22)

/* Strings are interned (g_intern_string), so events are plain values that need no freeing. */
struct event {
    const char *name;     /* As typed, or as name= gave it. */
    const char *portable; /* The portable name of what it counts, without :u or :k; or NULL. */
    uint64_t select[XEN_XCMISS_CORE_TYPES];
    uint64_t added[MAX_TERMS - 1]; /* The selects of further counters, in a sum; or 0. */
    uint64_t counters;             /* Bitmap of the counters that can count it. */
    bool tunes_sampling;           /* It was typed with :p or period=. */
};

struct event_set {
    unsigned count;
    struct event events[MAX_EVENTS];
};

/*
 * Resolves a comma-separated list for the CPU that `pmu` describes. NULL stands for as many of the
 * default events as the CPU can count, with a notice for each that it cannot.
 */
int events_resolve(const char *list, const struct xen_xcmiss_info *pmu, struct event_set *set);

/* The default events that this CPU has, whether or not they fit its counters. */
struct event_set events_default(const struct xen_xcmiss_info *pmu);

/*
 * Makes a request to join: an entry for each distinct term of the events, on the counter that has
 * it already or else on a free one that can count it. Returns how many. `placed` may be NULL.
 */
int events_place(const struct event_set *set, const struct xen_xcmiss_info *pmu,
                 struct xen_xcmiss_event placed[XEN_XCMISS_MAX_SLOTS]);

/* What Xen is counting, as a list that events_resolve takes. The caller frees it. */
char *events_running(const struct xen_xcmiss_info *pmu);

/* The set's names, as such a list. The caller frees it. */
char *events_list(const struct event_set *set);

/* "", ":u" or ":k": the modes that the event counts in, however its name spells them. */
const char *event_filter(const struct event *event);
const char *select_filter(uint64_t select);

/* The index of the first event with that portable name and filter, or -1. */
int events_find(const struct event_set *set, const char *portable, const char *filter);
