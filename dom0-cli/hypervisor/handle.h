/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of this folder share. */
#pragma once

/* First: it selects the tools' view of Xen's public headers. */
#include <xenctrl.h>

#include <xencall.h>
#include <xenforeignmemory.h>
#include <xenstore.h>

#include "hypervisor/hypervisor.h"

struct hypervisor {
    xc_interface *xc;
    struct xs_handle *store; /* Opened on first use. */
    void *buffer;
};

/* NULL if xenstore lacks the node or cannot be reached. The caller frees it. */
char *store_read(struct hypervisor *hypervisor, const char *path);

/* The "pools" and the "domains" of a host's description. */
json_t *describe_pools(struct hypervisor *hypervisor, json_t *cpus);
json_t *describe_domains(struct hypervisor *hypervisor, const json_t *pools);

/* The element of `array` whose "id" is `id`, or NULL. */
json_t *find_by_id(const json_t *array, json_int_t id);
