/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A reader of the hypervisor's counters: holds the lease, follows domains, drains the rings. */
#pragma once

#include <stdbool.h>

#include "model/host.h"
#include "model/slice.h"
#include "model/usage.h"

struct monitor;

/*
 * Gets counters for `events` (NULL for the defaults), shared where it can, and takes the
 * baseline: time 0. With a sink, every slice from then on goes to it during the calls below.
 */
struct monitor *monitor_open(const char *events, slice_sink *sink, void *context);
void monitor_close(struct monitor *monitor);

/* monitor_open in two steps. Slow work fits between them; after time 0 the rings would fill up. */
struct monitor *monitor_prepare(const char *events, slice_sink *sink, void *context);
int monitor_begin(struct monitor *monitor);

/* The first step, with no sink. The counters in `spared` stay free. */
struct monitor *monitor_prepare_sparing(const char *events, uint64_t spared);

/*
 * Between the two steps: has every usage include entitlements. Without a sink, monitor_wait then
 * reads the totals twice a second; with one, the caller's reads must be about as frequent.
 */
int monitor_track_shares(struct monitor *monitor);

struct session *monitor_session(struct monitor *monitor);

/* The domain with this serial and id, even if it is new. NULL on failure. Not for idle. */
const struct domain *monitor_domain(struct monitor *monitor, uint32_t serial, uint16_t id);

const struct event_set *monitor_events(const struct monitor *monitor);

/* Has every domain that the last usage or a slice given to the sink names. */
GHashTable *monitor_domains(const struct monitor *monitor);

/* Describes the host, without waiting for xenstore while it counts. The caller owns the result. */
struct host *monitor_host(struct monitor *monitor);

/* The same without "domains", and so cheap enough to ask for often. */
struct host *monitor_host_brief(struct monitor *monitor);

/* As cheap: the host with its domains if the last read described it, and else without. */
struct host *monitor_host_of_read(struct monitor *monitor);

/*
 * Keeps the lease, the names and the rings current until `deadline` (g_get_monotonic_time), and
 * returns 0; or until `fd` (-1 for none) is readable, and returns 1.
 */
int monitor_wait(struct monitor *monitor, gint64 deadline, int fd);

/* Flushes every CPU, which cuts the running slices, and reads no totals. */
int monitor_cut(struct monitor *monitor);

/*
 * Flushes every CPU, and sets `usage` to what happened since the last read or the baseline. The
 * sink has then had every slice up to the flush. After the `last` read it has had exactly the
 * slices that add up to all the reads, less those reported lost.
 */
int monitor_read(struct monitor *monitor, struct usage *usage, bool last);

/*
 * Whether the last failure came from this process having been stopped for too long, so that counts
 * are missing. The monitor is of no more use, but a new one would work.
 */
bool monitor_lapsed(const struct monitor *monitor);
