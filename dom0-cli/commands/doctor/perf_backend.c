/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts this thread's user mode with perf_event_open, with our encodings as raw events. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fail.h"
#include "commands/doctor/backend.h"
#include "commands/doctor/thread.h"
#include "events/counters.h"

/* Of as few as four counters, Linux's own watchdog may have one. */
enum {
    MOST_COUNTERS = 3
};

struct perf_backend {
    struct backend backend;
    struct event_set events;
    unsigned open_count;
    struct open_counter {
        int file;
        unsigned event;
        uint64_t last;
    } counters[MOST_COUNTERS];
};

/* The number that a file of a PMU starts with, or -1. */
static long pmu_number(const char *pmu, const char *file)
{
    g_autofree char *path = g_build_filename("/sys/bus/event_source/devices", pmu, file, NULL);
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_ascii_isdigit(*text))
        return -1;
    return strtol(text, NULL, 10);
}

/* Linux has a PMU for each type of core of a hybrid, and else one called cpu. */
static const char *pmu_name(unsigned core_type)
{
    if (core_type == XEN_XCMISS_CORE_ATOM)
        return "cpu_atom";
    return pmu_number("cpu_core", "type") >= 0 ? "cpu_core" : "cpu";
}

static int open_counter(uint32_t type, uint64_t config)
{
    struct perf_event_attr attributes = {
        .size = sizeof(attributes),
        .type = type,
        .config = config,
        .pinned = 1, /* Counted all the time or not at all. */
        .exclude_kernel = 1,
    };

    return syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static int start(struct backend *backend, const struct event_set *events)
{
    ((struct perf_backend *)backend)->events = *events;
    return 1;
}

static void stop(struct backend *backend)
{
    ((struct perf_backend *)backend)->events.count = 0;
}

static int unpin(struct backend *backend)
{
    struct perf_backend *perf = (struct perf_backend *)backend;

    while (perf->open_count)
        close(perf->counters[--perf->open_count].file);
    return 0;
}

static int open_event(struct perf_backend *perf, unsigned index, uint32_t type, unsigned core_type)
{
    const struct event *event = &perf->events.events[index];
    struct event_terms terms = event_terms(event);

    for (unsigned term = 0; term < terms.count; term++) {
        int file = open_counter(type, terms.selects[term][core_type] & ~SELECT_RINGS);

        if (file < 0)
            return fail("perf_event_open refuses %s: %s", event->name, strerror(errno));
        perf->counters[perf->open_count++] = (struct open_counter){file, index, 0};
    }
    return 0;
}

static int pin(struct backend *backend, unsigned core_type)
{
    struct perf_backend *perf = (struct perf_backend *)backend;
    const char *pmu = pmu_name(core_type);
    long type = pmu_number(pmu, "type");
    long cpu = strcmp(pmu, "cpu") != 0 ? pmu_number(pmu, "cpus") : sched_getcpu();

    if (type < 0 || cpu < 0) {
        fail("Linux has no such core online, or no PMU for it");
        return 0;
    }
    if (thread_pin(cpu))
        return 0;
    for (unsigned i = 0; i < perf->events.count; i++) {
        if (open_event(perf, i, type, core_type) < 0) {
            unpin(backend);
            return -1;
        }
    }
    return 1;
}

static int read_counts(struct backend *backend, uint64_t counts[MAX_EVENTS])
{
    struct perf_backend *perf = (struct perf_backend *)backend;

    memset(counts, 0, MAX_EVENTS * sizeof(*counts));
    for (unsigned i = 0; i < perf->open_count; i++) {
        struct open_counter *counter = &perf->counters[i];
        uint64_t total;

        if (read(counter->file, &total, sizeof(total)) != sizeof(total))
            return fail("Linux has no counter free for %s",
                        perf->events.events[counter->event].name);
        counts[counter->event] += total - counter->last;
        counter->last = total;
    }
    return 0;
}

struct backend *perf_backend_new(const struct xen_xcmiss_info *pmu)
{
    if (!pmu->counters || pmu_number(pmu_name(XEN_XCMISS_CORE_MAIN), "type") < 0) {
        fail("Linux has no PMU here");
        return NULL;
    }

    int trial = open_counter(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);

    if (trial < 0) {
        fail("perf_event_open says '%s'%s", strerror(errno),
             errno == EACCES || errno == EPERM ? ": run as root" : "");
        return NULL;
    }
    close(trial);

    struct perf_backend *perf = g_new0(struct perf_backend, 1);

    perf->backend = (struct backend){
        .name = "perf_event_open",
        .pmu = *pmu,
        .llc_bytes = MAX(sysconf(_SC_LEVEL3_CACHE_SIZE), 0),
        .most_counters = MOST_COUNTERS,
        .start = start,
        .stop = stop,
        .pin = pin,
        .unpin = unpin,
        .read = read_counts,
    };
    return &perf->backend;
}
