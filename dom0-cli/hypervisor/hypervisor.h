/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The platform: all that xcmiss asks of Xen, its libraries and xenstore. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <xcmiss.h>

#include "model/host.h"

/* The first broken link between us and the counters. Each comes with a fail() message and cure. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_NOT_XEN,
    OBSTACLE_NOT_DOM0,
    OBSTACLE_NOT_ROOT,
    OBSTACLE_NO_DRIVER,        /* dom0's kernel offers no privcmd device. */
    OBSTACLE_LIBRARY_MISMATCH, /* libxenctrl is for another release of Xen. */
    OBSTACLE_UNPATCHED,
    OBSTACLE_DENIED, /* By Flask, which also denies what it does not know; or by lockdown. */
    OBSTACLE_ABI_MISMATCH,
    OBSTACLE_STATUS, /* The info is filled in, and its status says what is wrong. */
    OBSTACLE_OTHER,
};

struct hypervisor;

/* Works on any Xen, patched or not. `obstacle` may be NULL. */
struct hypervisor *hypervisor_open(enum obstacle *obstacle);
void hypervisor_close(struct hypervisor *hypervisor);

/* Drops the readers of dead processes, gets the info, and says whether Xen can count. */
enum obstacle hypervisor_probe(struct hypervisor *hypervisor, struct xen_xcmiss_info *info);

/*
 * The commands of xcmiss-ctl.h, which says how each can fail. They return 0 or an errno, and record
 * no message. A GArray gets the whole list, in place of what it held. Any thread may renew.
 */
int hypervisor_get_cpus(struct hypervisor *hypervisor, GArray *cpus);
int hypervisor_join(struct hypervisor *hypervisor, struct xen_xcmiss_event *events, unsigned count,
                    bool trace, uint32_t *reader);
int hypervisor_renew(struct hypervisor *hypervisor, uint32_t reader);
int hypervisor_leave(struct hypervisor *hypervisor, uint32_t reader);
int hypervisor_get_readers(struct hypervisor *hypervisor, GArray *readers);
int hypervisor_flush(struct hypervisor *hypervisor, uint32_t reader, uint64_t *time);

/* Takes a vCPU's totals and their nr_rows rows. It may call nothing here but for names. */
typedef void vcpu_sink(void *context, const struct xen_xcmiss_totals *totals,
                       const struct xen_xcmiss_wait_row *rows);
int hypervisor_get_totals(struct hypervisor *hypervisor, uint32_t reader, bool all_rows,
                          vcpu_sink *sink, void *context, uint64_t *time);
int hypervisor_get_deaths(struct hypervisor *hypervisor, uint32_t reader, vcpu_sink *sink,
                          void *context);

int hypervisor_allow_access(struct hypervisor *hypervisor, uint32_t reader, unsigned domid,
                            const struct xen_xcmiss_label *labels, unsigned count);
int hypervisor_revoke_access(struct hypervisor *hypervisor, unsigned domid);
int hypervisor_get_access(struct hypervisor *hypervisor, GArray *domains);

int hypervisor_start_sampling(struct hypervisor *hypervisor, uint32_t reader,
                              const struct xen_xcmiss_event *terms, unsigned count,
                              uint32_t period);
int hypervisor_stop_sampling(struct hypervisor *hypervisor, uint32_t reader,
                             struct xen_xcmiss_sampling_losses *losses);
int hypervisor_get_samples(struct hypervisor *hypervisor, uint32_t reader, GArray *samples);

/* Maps frames that Xen shares, read-only. */
const void *hypervisor_map(struct hypervisor *hypervisor, uint64_t mfn, size_t size);
void hypervisor_unmap(struct hypervisor *hypervisor, const void *address, size_t size);

/*
 * How long a function here waits for a silent xenstore, before it makes do with the names that it
 * has. At first that is 10 s.
 */
void hypervisor_set_patience(struct hypervisor *hypervisor, gint64 microseconds);

/* Watches names. Returns a descriptor that is readable when hypervisor_next_name has a change. */
int hypervisor_watch_names(struct hypervisor *hypervisor);

/* Asks for the name of one domain, now and whenever it changes; or stops that. It never waits. */
void hypervisor_follow_name(struct hypervisor *hypervisor, unsigned domid, bool follow);

/* Waits for the names that have been asked for. False if its patience ran out. */
bool hypervisor_await_names(struct hypervisor *hypervisor);

#define NEW_DOMAIN (~0U)

struct name_change {
    unsigned domid;  /* Or NEW_DOMAIN, with nothing else: some domain has been created. */
    uint32_t serial; /* Of the domain that had the id just after the name was read; or 0. */
    char *name;      /* For the caller to free. */
};

/* False if there is none. */
bool hypervisor_next_name(struct hypervisor *hypervisor, struct name_change *change);

/* NULL if the domain has none. The caller frees it. */
char *hypervisor_domain_name(struct hypervisor *hypervisor, unsigned domid);

/*
 * Describes the host, with or without its domains, which cost a few calls each. An unpatched Xen
 * does not tell the processor, the types of core or the caches.
 */
struct host *hypervisor_describe(struct hypervisor *hypervisor, bool with_domains);

/*
 * Puts back the scheduler settings, the affinities and the pool of each domain that an earlier
 * description holds, where they differ now. Leaves out pools and domains that have gone since.
 */
int hypervisor_restore(struct hypervisor *hypervisor, const struct host *earlier);

enum domain_state {
    DOMAIN_RUNNING, /* Or blocked, or waiting for a CPU. */
    DOMAIN_PAUSED,
    DOMAIN_GONE, /* Also one that has shut down or crashed. */
};

enum domain_state hypervisor_domain_state(struct hypervisor *hypervisor, unsigned domid);

/* The CPU that a vCPU runs on or last did, or UNKNOWN. */
int hypervisor_vcpu_cpu(struct hypervisor *hypervisor, unsigned domid, unsigned vcpu);

/* Sets a vCPU's affinities, which are spelled as xl does. */
int hypervisor_pin(struct hypervisor *hypervisor, unsigned domid, unsigned vcpu, const char *hard,
                   const char *soft);
