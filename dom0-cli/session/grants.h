/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which domains may read the counters themselves. */
#pragma once

#include "session/session.h"

/* Grants the session's events. Returns the names that the guest sees, for the caller to free. */
char *grants_allow(struct session *session, unsigned domid);

/* Fails if the domain has no grant. */
int grants_revoke(struct hypervisor *hypervisor, unsigned domid);

/* An array of {id, name}, or NULL on failure. */
json_t *grants_list(struct hypervisor *hypervisor, const struct xen_xcmiss_info *info);
