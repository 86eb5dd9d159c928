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

/* Gets the info, and says whether Xen can count. */
enum obstacle hypervisor_probe(struct hypervisor *hypervisor, struct xen_xcmiss_info *info);

/* The one buffer that an op may point to. */
#define HYPERVISOR_BUFFER_SIZE (128 << 10)
void *hypervisor_buffer(struct hypervisor *hypervisor);

/*
 * Adds the magic and the version, and retries on EAGAIN. Returns 0 or an errno, and records no
 * message. Any thread may make a call that needs no buffer.
 */
int hypervisor_call(struct hypervisor *hypervisor, struct xen_xcmiss_op *op);

/* Maps frames that Xen shares, read-only. */
const void *hypervisor_map(struct hypervisor *hypervisor, uint64_t mfn, size_t size);
void hypervisor_unmap(struct hypervisor *hypervisor, const void *address, size_t size);

/* Watches names. Returns a descriptor that is readable when hypervisor_next_name has news. */
int hypervisor_watch_names(struct hypervisor *hypervisor);

/* Gives the next followed domain that may have a new name, or NEW_DOMAIN; false for none. */
#define NEW_DOMAIN (~0U)
bool hypervisor_next_name(struct hypervisor *hypervisor, unsigned *domid);

/* Follows the name of one domain, or stops doing so. */
void hypervisor_follow_name(struct hypervisor *hypervisor, unsigned domid, bool follow);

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

/* Sets a vCPU's affinities, which are spelled as xl does. */
int hypervisor_pin(struct hypervisor *hypervisor, unsigned domid, unsigned vcpu, const char *hard,
                   const char *soft);
