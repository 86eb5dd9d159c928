/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host that a measurement was made on. It is a JSON object, because runs and recordings store
 * it and comparisons look for differences in it:
 *
 *   xen      version, build_id, boot_line
 *   cpu      brand, vendor, family, model, stepping
 *   cpus     [{id, core, socket, core_type, llc, llc_kib, pool}]: online ones; pool is null if none
 *   pools    [{id, name, scheduler, settings: {timeslice_ms, ratelimit_us, ...}}]
 *   domains  [{id, name, uuid, pool, settings: {weight, cap, ...}, vcpus: [{hard, soft}]}]
 *
 * `hard` and `soft` are affinities as xl spells them. A stored host may lack any of these keys.
 */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* Three printable lines, the last with no newline: the Xen build, the CPU, the schedulers. */
char *host_heading(const json_t *host);

/* In the usual form with hyphens. */
json_t *uuid_json(const uint8_t uuid[16]);
