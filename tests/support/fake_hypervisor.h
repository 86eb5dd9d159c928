/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * hypervisor/hypervisor.h with no Xen behind it, for unit tests and scale benchmarks. The test is
 * the scheduler: it says which vCPU ran where. Time passes only then. Any thread may call.
 */
#pragma once

#include "hypervisor/hypervisor.h"

enum {
    FAKE_IDLE = 0x7fff /* As a domain id, with the CPU as the vCPU. */
};

/* The host is an Intel Skylake server. A field left 0 has the default. */
struct fake_config {
    unsigned cpus;         /* Online at first: 2. */
    unsigned ring_records; /* A power of 2: 16384. */
    unsigned page_entries; /* The most that one call fills in: no limit. */
    unsigned death_log;    /* Entries that a reader may fall behind: 1024. */
    uint32_t first_version;
    uint64_t first_seq; /* Of each ring: 1. */
    uint64_t flush_ns;  /* With this, a flush charges that long to each CPU's last vCPU. */
};

enum fake_call {
    FAKE_JOIN,
    FAKE_FLUSH,
    FAKE_FIRST_TOTALS,
    FAKE_FURTHER_TOTALS,
    FAKE_OTHER_CALL,
};

/* What a test may read and set. */
extern struct fake {
    struct xen_xcmiss_info info;
    unsigned readers, followed_names, mapped_rings;
    bool xenstore_hangs;
    /* Called before each hypercall that the real one would make, but for other threads'. */
    void (*before_call)(enum fake_call call);
    enum domain_state (*state_of)(unsigned domid); /* By default, every domain runs. */
} fake;

/* Starts afresh, with no domain and no session. `config` may be NULL. */
void fake_boot(const struct fake_config *config);

/* Returns the serial. `name` may be NULL. */
uint32_t fake_create(unsigned id, const char *name, unsigned vcpus);
void fake_rename(unsigned id, const char *name);
void fake_destroy(unsigned id);

void fake_online(unsigned number);

/* A vCPU runs for `ns` and ends as XEN_XCMISS_END_* says. Slot N counts (N + 1) * `count`. */
void fake_run(unsigned cpu, unsigned id, unsigned vcpu, uint64_t ns, uint64_t count, unsigned end);

/* The vCPU's next slice follows this wait, which is counted with it. */
void fake_wait(unsigned id, unsigned vcpu, uint64_t ns, bool woken);

/* Ends every reader, as its lease would. */
void fake_expire(void);
