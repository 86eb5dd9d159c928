/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of this folder share. */
#pragma once

/* First: it selects the tools' view of Xen's public headers. */
#include <xenctrl.h>

#include <xencall.h>
#include <xenforeignmemory.h>

#include "hypervisor/hypervisor.h"

enum {
    BUFFER_SIZE = 128 << 10
};

struct hypervisor {
    xc_interface *xc;
    void *buffer;        /* For hypercalls. */
    struct store *store; /* Made on first use. */
    gint64 patience_us;
    int lock_fd; /* Opened on first use. */
};

/* Returns 0 or an errno. `xen_abi` is of use after EPROTO. */
int get_info(struct hypervisor *hypervisor, struct xen_xcmiss_info *info, unsigned *xen_abi);

/* Whether a living domain has this id. Its serial is 0 until it has a vCPU. Any thread may ask. */
bool get_serial(struct hypervisor *hypervisor, unsigned domid, uint32_t *serial);

/* What shows others that a new reader's process lives, until the handle is closed. */
struct xen_xcmiss_owner owner_claim(struct hypervisor *hypervisor);

/* Returns whether there were any. */
bool drop_dead_readers(struct hypervisor *hypervisor);

void store_close(struct hypervisor *hypervisor);

/* NULL if xenstore lacks the node or cannot be reached. The caller frees it. */
char *store_pool_name(struct hypervisor *hypervisor, unsigned id);

/* These add to a host: the pools after its CPUs, and the domains after its pools. */
void describe_pools(struct hypervisor *hypervisor, struct host *host);
int describe_domains(struct hypervisor *hypervisor, struct host *host);
