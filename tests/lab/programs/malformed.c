/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * malformed SEED COUNT: sends Xen seeded requests, from nearly right to wholly wrong, and prints
 * how often each command gave each errno. Fails if Xen writes past the entries that it was offered.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <xencall.h>
#include <xenctrl.h>

#include <xcmiss-ctl.h>

enum {
    COMMANDS = XEN_XCMISS_get_samples + 2,
    BUFFER_SIZE = 64 << 10,
    FILLED = 512,
    CANARY = 0xa5,
};

static GRand *dice;

static bool one_in(int n)
{
    return !g_rand_int_range(dice, 0, n);
}

static uint64_t wild(void)
{
    static const uint64_t edges[] = {0,
                                     1,
                                     8,
                                     9,
                                     31,
                                     32,
                                     63,
                                     64,
                                     0x7ff0,
                                     0x7fff,
                                     0x7fffffff,
                                     1ULL << 31,
                                     ~0U,
                                     ~0ULL,
                                     1ULL << 32,
                                     1ULL << 47,
                                     1ULL << 63,
                                     0xffff82d040200000,
                                     0x7fffULL << 32};

    return one_in(3) ? (uint64_t)g_rand_int(dice) << 32 | g_rand_int(dice)
                     : edges[g_rand_int_range(dice, 0, G_N_ELEMENTS(edges))];
}

static uint64_t mostly(uint64_t right)
{
    return one_in(12) ? wild() : right;
}

static void fill_events(struct xen_xcmiss_event *events)
{
    unsigned first = g_rand_int_range(dice, 0, 4);

    for (unsigned i = 0; i < XEN_XCMISS_MAX_SLOTS; i++)
        events[i] = (struct xen_xcmiss_event){
            .select = {mostly(0xc0 | g_rand_int_range(dice, 1, 4) << 16), one_in(30) ? wild() : 0},
            .counter = mostly((first + i) % 4)};
}

static void fill_labels(struct xen_xcmiss_label *labels)
{
    for (unsigned i = 0; i < XEN_XCMISS_MAX_EVENTS; i++) {
        labels[i].nr_slots = mostly(1);
        for (unsigned term = 0; term < XEN_XCMISS_MAX_TERMS; term++)
            labels[i].slots[term] = mostly(0);
        memset(labels[i].name, 'x', sizeof(labels[i].name));
    }
}

static int send(xc_interface *xen, struct xen_xcmiss_op *op)
{
    struct xen_sysctl sysctl = {.cmd = XEN_SYSCTL_xcmiss_op};

    memcpy(&sysctl.u, op, sizeof(*op));

    int error = xc_sysctl(xen, &sysctl) ? errno : 0;

    memcpy(op, &sysctl.u, sizeof(*op));
    return error;
}

/* A wild address is never one of this program's. */
static void *mostly_pointer(void *right)
{
    if (one_in(12))
        return (void *)(uintptr_t)(wild() | 1ULL << 63);
    return one_in(30) ? NULL : right;
}

static struct xen_xcmiss_vcpus make_vcpus(unsigned char *buffer, uint32_t count)
{
    /* The rows get the second half of the buffer, and are never offered more. */
    uint32_t max_rows = mostly(XEN_XCMISS_WAIT_ROWS + count);

    return (struct xen_xcmiss_vcpus){
        .totals.p = mostly_pointer(buffer),
        .rows.p = mostly_pointer(buffer + BUFFER_SIZE / 2),
        .max_totals = count,
        .max_rows = MIN(max_rows, BUFFER_SIZE / 2 / sizeof(struct xen_xcmiss_wait_row))};
}

/* Returns the size of the entries that the command is offered `count` of. */
static size_t make_request(struct xen_xcmiss_op *op, unsigned char *buffer, uint32_t count,
                           uint32_t reader)
{
    void *address = mostly_pointer(buffer);
    uint32_t first = mostly(one_in(2)), pad = mostly(0);

    fill_events((void *)buffer);
    switch (op->cmd) {
    case XEN_XCMISS_get_info:
        op->u.get_info.info.p = address;
        return sizeof(struct xen_xcmiss_info);
    case XEN_XCMISS_get_cpus:
        op->u.get_cpus = (struct xen_xcmiss_get_cpus){{.p = address}, count, .first = first};
        return sizeof(struct xen_xcmiss_cpu);
    case XEN_XCMISS_join:
        op->u.join = (struct xen_xcmiss_join){{.p = address}, count, mostly(one_in(4)), .pad = pad};
        return sizeof(struct xen_xcmiss_event);
    case XEN_XCMISS_get_readers:
        op->u.get_readers = (struct xen_xcmiss_get_readers){{.p = address}, .max_readers = count};
        return sizeof(struct xen_xcmiss_reader);
    case XEN_XCMISS_get_totals:
        op->u.get_totals = (struct xen_xcmiss_get_totals){make_vcpus(buffer, count), reader,
                                                          mostly(one_in(2)), .first = first};
        return sizeof(struct xen_xcmiss_totals);
    case XEN_XCMISS_get_deaths:
        op->u.get_deaths = (struct xen_xcmiss_get_deaths){make_vcpus(buffer, count), reader, pad};
        return sizeof(struct xen_xcmiss_totals);
    case XEN_XCMISS_get_serial:
        op->u.get_serial.domid = first;
        return 0;
    case XEN_XCMISS_allow_access:
        fill_labels((void *)buffer);
        op->u.allow_access =
            (struct xen_xcmiss_allow_access){{.p = address}, count, reader, first, pad};
        return 0;
    case XEN_XCMISS_revoke_access:
        op->u.revoke_access.domid = first;
        return 0;
    case XEN_XCMISS_get_access:
        op->u.get_access = (struct xen_xcmiss_get_access){{.p = address}, count, .first = first};
        return sizeof(struct xen_xcmiss_access);
    case XEN_XCMISS_start_sampling:
        op->u.start_sampling = (struct xen_xcmiss_start_sampling){.nr_terms = mostly(1 + one_in(2)),
                                                                  .reader = reader,
                                                                  .period = mostly(100000),
                                                                  .pad = pad};
        memcpy(op->u.start_sampling.terms, buffer, sizeof(op->u.start_sampling.terms));
        return 0;
    case XEN_XCMISS_get_samples:
        op->u.get_samples = (struct xen_xcmiss_get_samples){
            {.p = address}, count, .reader = reader, .first = first, .pad = pad};
        return sizeof(struct xen_xcmiss_sample);
    default:
        /* The others begin alike. */
        op->u.flush = (struct xen_xcmiss_flush){.reader = reader, .pad = pad};
        return 0;
    }
}

static void tidy_up(xc_interface *xen, uint32_t last_reader)
{
    struct xen_xcmiss_op op = {XEN_XCMISS_MAGIC, XEN_XCMISS_ABI_VERSION, .cmd = XEN_XCMISS_leave};

    for (op.u.leave.reader = last_reader; op.u.leave.reader; op.u.leave.reader--)
        send(xen, &op);
    op.cmd = XEN_XCMISS_revoke_access;
    for (op.u.revoke_access.domid = 0; op.u.revoke_access.domid < 2; op.u.revoke_access.domid++)
        send(xen, &op);
}

int main(int argc, char **argv)
{
    static unsigned outcomes[COMMANDS][EHWPOISON + 1];
    xc_interface *xen = xc_interface_open(NULL, NULL, 0);
    uint32_t reader = 0;

    if (argc != 3 || !xen)
        return 2;
    dice = g_rand_new_with_seed(strtoul(argv[1], NULL, 0));

    unsigned char *buffer = xencall_alloc_buffer(xc_interface_xcall_handle(xen), BUFFER_SIZE);

    for (long left = strtol(argv[2], NULL, 0); left > 0; left--) {
        unsigned command = g_rand_int_range(dice, 0, COMMANDS);
        uint32_t count = mostly(g_rand_int_range(dice, 1, 4));
        struct xen_xcmiss_op op = {mostly(XEN_XCMISS_MAGIC), mostly(XEN_XCMISS_ABI_VERSION),
                                   command, .pad = mostly(0)};

        if (command == COMMANDS - 1)
            op.cmd = wild() | 0x10;

        size_t size = make_request(&op, buffer, count, mostly(reader - one_in(4)));
        size_t end = MAX(MAX(count, 1) * size, FILLED);

        if (end < BUFFER_SIZE / 2)
            buffer[end] = CANARY;

        int error = send(xen, &op);

        if (end < BUFFER_SIZE / 2 && buffer[end] != CANARY)
            g_error("command %u wrote past its buffer", command);
        if (!error && command == XEN_XCMISS_join)
            reader = op.u.join.reader;
        outcomes[command][error]++;
    }

    tidy_up(xen, reader);
    for (unsigned command = 0; command < COMMANDS; command++)
        for (int error = 0; error <= EHWPOISON; error++)
            if (outcomes[command][error])
                printf("{\"command\": %u, \"result\": \"%s\", \"times\": %u}\n", command,
                       error ? strerrorname_np(error) : "ok", outcomes[command][error]);
    return 0;
}
