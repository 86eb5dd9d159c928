/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counter access: which domains may read the counters themselves. */
#pragma once

#include <jansson.h>

#include "session/session.h"

/* Allows the session's events. Returns the names that the guest sees, for the caller to free. */
char *access_allow(struct session *session, unsigned domid);

/* Fails if the domain has no access. */
int access_revoke(struct hypervisor *hypervisor, unsigned domid);

/* An array of {id, name}, or NULL on failure. */
json_t *access_list(struct hypervisor *hypervisor);
