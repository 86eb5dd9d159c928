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

/* These add to a host: the pools after its CPUs, and the domains after its pools. */
void describe_pools(struct hypervisor *hypervisor, struct host *host);
int describe_domains(struct hypervisor *hypervisor, struct host *host);
