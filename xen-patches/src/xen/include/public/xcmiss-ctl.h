/* SPDX-License-Identifier: MIT */
/*
 * The commands of XEN_SYSCTL_xcmiss_op.  Include xen.h first.
 *
 * A struct xen_xcmiss_op takes the place of the union in struct xen_sysctl, so
 * that tools can use the sysctl.h of an unpatched Xen.  Fields are IN unless
 * marked, and padding must be zero.
 *
 * Any command can fail with:
 *   EPROTO  Wrong ABI version.  Xen's own is written back.
 *   ENODEV  The status is not OK.
 *   EAGAIN  CPUs are being plugged.  Try again.
 *
 * A command that names a reader renews its lease, or fails with:
 *   ESTALE  The reader has left, or its lease has run out.
 *   EIO     Counting has stopped, because a CPU lost one of its counters.
 */

#ifndef __XEN_PUBLIC_XCMISS_CTL_H__
#define __XEN_PUBLIC_XCMISS_CTL_H__

#if !defined(__XEN__) && !defined(__XEN_TOOLS__)
#error "xcmiss operations are intended for use by node control tools only"
#endif

#include "xcmiss.h"

typedef struct xen_xcmiss_access xen_xcmiss_access_t;
typedef struct xen_xcmiss_cpu xen_xcmiss_cpu_t;
typedef struct xen_xcmiss_event xen_xcmiss_event_t;
typedef struct xen_xcmiss_info xen_xcmiss_info_t;
typedef struct xen_xcmiss_label xen_xcmiss_label_t;
typedef struct xen_xcmiss_reader xen_xcmiss_reader_t;
typedef struct xen_xcmiss_sample xen_xcmiss_sample_t;
typedef struct xen_xcmiss_totals xen_xcmiss_totals_t;
typedef struct xen_xcmiss_wait_row xen_xcmiss_wait_row_t;
DEFINE_XEN_GUEST_HANDLE(xen_xcmiss_access_t);
DEFINE_XEN_GUEST_HANDLE(xen_xcmiss_cpu_t);
DEFINE_XEN_GUEST_HANDLE(xen_xcmiss_event_t);
DEFINE_XEN_GUEST_HANDLE(xen_xcmiss_info_t);
DEFINE_XEN_GUEST_HANDLE(xen_xcmiss_label_t);
DEFINE_XEN_GUEST_HANDLE(xen_xcmiss_reader_t);
DEFINE_XEN_GUEST_HANDLE(xen_xcmiss_sample_t);
DEFINE_XEN_GUEST_HANDLE(xen_xcmiss_totals_t);
DEFINE_XEN_GUEST_HANDLE(xen_xcmiss_wait_row_t);

/* A command that lists things may stop early.  Repeat it from next on. */
#define XEN_XCMISS_DONE 0xffffffffU

/* Works in any status. */
#define XEN_XCMISS_get_info         0
struct xen_xcmiss_get_info {
    XEN_GUEST_HANDLE_64(xen_xcmiss_info_t) info;            /* OUT */
};

/* Lists the CPUs that have been online since Xen probed them. */
#define XEN_XCMISS_get_cpus         1
struct xen_xcmiss_get_cpus {
    XEN_GUEST_HANDLE_64(xen_xcmiss_cpu_t) cpus;             /* OUT */
    uint32_t max_cpus;
    uint32_t nr_cpus;                                       /* OUT */
    uint32_t first;
    uint32_t next;                                          /* OUT */
};

/*
 * Makes a reader.  Each event gets the slot that counts it already, or else a
 * new one on the counter that it names.  Other readers notice nothing.
 *   ENOSPC  That counter is absent or taken.
 *   EBUSY   Xenoprof has the counters.
 *   EMFILE  There are XEN_XCMISS_MAX_READERS already.
 *   ENOMEM  The rings would leave Xen too little free memory.
 */
#define XEN_XCMISS_join             2
struct xen_xcmiss_join {
    XEN_GUEST_HANDLE_64(xen_xcmiss_event_t) events;         /* IN/OUT */
    uint32_t nr_events;
#define XEN_XCMISS_JOIN_TRACE (1U << 0) /* Fill the rings while it lasts. */
    uint32_t flags;
    struct xen_xcmiss_owner owner;
    uint32_t reader;                                        /* OUT */
    uint32_t pad;
};

#define XEN_XCMISS_renew            3
struct xen_xcmiss_renew {
    uint32_t reader;
};

/* Ends a reader: the caller's own, or one whose owner it knows to be dead. */
#define XEN_XCMISS_leave            4
struct xen_xcmiss_leave {
    uint32_t reader;
};

#define XEN_XCMISS_get_readers      5
struct xen_xcmiss_get_readers {
    XEN_GUEST_HANDLE_64(xen_xcmiss_reader_t) readers;       /* OUT */
    uint32_t max_readers;
    uint32_t nr_readers;                                    /* OUT */
};

/* Charges every running vCPU up to now.  The time is the earliest CPU's. */
#define XEN_XCMISS_flush            6
struct xen_xcmiss_flush {
    uint32_t reader;
    uint32_t pad;
    uint64_aligned_t time;                                  /* OUT */
};

/* The rows of the first vCPU's histogram come first, and so on. */
struct xen_xcmiss_vcpus {
    XEN_GUEST_HANDLE_64(xen_xcmiss_totals_t) totals;        /* OUT */
    XEN_GUEST_HANDLE_64(xen_xcmiss_wait_row_t) rows;        /* OUT */
    uint32_t max_totals;
    uint32_t max_rows;      /* At least XEN_XCMISS_WAIT_ROWS. */
    uint32_t nr_totals;                                     /* OUT */
    uint32_t nr_rows;                                       /* OUT */
};

/*
 * Lists the vCPUs of living domains, by domain id, and then those of idle.
 * Each comes with the rows that have changed since this reader last got it.
 * A domain that is left out for having died is already in the log of deaths.
 */
#define XEN_XCMISS_get_totals       7
struct xen_xcmiss_get_totals {
    struct xen_xcmiss_vcpus vcpus;
    uint32_t reader;
#define XEN_XCMISS_TOTALS_ALL_ROWS (1U << 0) /* For a reader's first pass. */
    uint32_t flags;
    uint32_t first;         /* 0, or the last call's next. */
    uint32_t next;                                          /* OUT */
    uint64_aligned_t time;  /* OUT: when the last of them was read. */
};

/*
 * Lists the vCPUs of domains that have died since the reader joined, each once,
 * with their final totals and all their rows.  Lists none at the log's end.
 *   EOVERFLOW  Xen had no memory to keep some of them.
 */
#define XEN_XCMISS_get_deaths       8
struct xen_xcmiss_get_deaths {
    struct xen_xcmiss_vcpus vcpus;
    uint32_t reader;
    uint32_t pad;
};

/* Which domain has an id now.  ESRCH if no living one does. */
#define XEN_XCMISS_get_serial       9
struct xen_xcmiss_get_serial {
    uint32_t domid;
    uint32_t serial;                                        /* OUT */
};

/*
 * Lets a domain use RDPMC, and keeps the labels' slots running until that ends.
 * While one of its vCPUs runs, the counters show that vCPU's totals.  The slots
 * must be the reader's.  A domain that has access already gains the new names.
 *   ESRCH       There is no such domain.
 *   E2BIG       It would have more than XEN_XCMISS_MAX_EVENTS names.
 *   EOPNOTSUPP  Not built in; no full-width counter writes; or a nested guest.
 */
#define XEN_XCMISS_allow_access     10
struct xen_xcmiss_allow_access {
    XEN_GUEST_HANDLE_64(xen_xcmiss_label_t) labels;
    uint32_t nr_labels;
    uint32_t reader;
    uint32_t domid;
    uint32_t pad;
};

/* From then on, the domain's RDPMC reads zero.  ENOENT if it has no access. */
#define XEN_XCMISS_revoke_access    11
struct xen_xcmiss_revoke_access {
    uint32_t domid;
};

#define XEN_XCMISS_get_access       12
struct xen_xcmiss_get_access {
    XEN_GUEST_HANDLE_64(xen_xcmiss_access_t) domains;       /* OUT */
    uint32_t max_domains;
    uint32_t nr_domains;                                    /* OUT */
    uint32_t first;
    uint32_t next;                                          /* OUT */
};

/*
 * Samples an event until the reader ends.  Each term of a sum takes a general
 * counter of its own, and all have the same period.
 *   EBUSY       Somebody is sampling already.
 *   ENXIO       The NMI watchdog has the overflow interrupt.
 *   ENOSPC      A counter is not free, or is named twice.
 *   EOPNOTSUPP  Not built in.
 */
#define XEN_XCMISS_start_sampling   13
struct xen_xcmiss_start_sampling {
    struct xen_xcmiss_event terms[XEN_XCMISS_MAX_TERMS];
    uint32_t nr_terms;
    uint32_t reader;
    uint32_t period;
    uint32_t pad;
};

/* This and the next fail with EIO if a CPU lost a sampling counter. */
#define XEN_XCMISS_stop_sampling    14
struct xen_xcmiss_stop_sampling {
    uint32_t reader;
    uint32_t pad;
    struct xen_xcmiss_sampling_losses losses;               /* OUT */
};

/* Takes samples out of the CPUs' queues, also after stop_sampling. */
#define XEN_XCMISS_get_samples      15
struct xen_xcmiss_get_samples {
    XEN_GUEST_HANDLE_64(xen_xcmiss_sample_t) samples;       /* OUT */
    uint32_t max_samples;
    uint32_t nr_samples;                                    /* OUT */
    uint32_t reader;
    uint32_t first;
    uint32_t next;                                          /* OUT */
    uint32_t pad;
};

struct xen_xcmiss_op {
    uint32_t magic;         /* XEN_XCMISS_MAGIC */
    uint32_t version;       /* XEN_XCMISS_ABI_VERSION */
    uint32_t cmd;
    uint32_t pad;
    union {
        struct xen_xcmiss_get_info          get_info;
        struct xen_xcmiss_get_cpus          get_cpus;
        struct xen_xcmiss_join              join;
        struct xen_xcmiss_renew             renew;
        struct xen_xcmiss_leave             leave;
        struct xen_xcmiss_get_readers       get_readers;
        struct xen_xcmiss_flush             flush;
        struct xen_xcmiss_get_totals        get_totals;
        struct xen_xcmiss_get_deaths        get_deaths;
        struct xen_xcmiss_get_serial        get_serial;
        struct xen_xcmiss_allow_access      allow_access;
        struct xen_xcmiss_revoke_access     revoke_access;
        struct xen_xcmiss_get_access        get_access;
        struct xen_xcmiss_start_sampling    start_sampling;
        struct xen_xcmiss_stop_sampling     stop_sampling;
        struct xen_xcmiss_get_samples       get_samples;
    } u;
};

#endif /* __XEN_PUBLIC_XCMISS_CTL_H__ */

/*
 * Local variables:
 * mode: C
 * c-file-style: "BSD"
 * c-basic-offset: 4
 * tab-width: 4
 * indent-tabs-mode: nil
 * End:
 */
