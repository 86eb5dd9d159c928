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

#include <xcmiss.h>

enum {
    COMMANDS = XEN_XCMISS_get_samples + 2,
    BUFFER_SIZE = 64 << 10,
    FILLED = 256,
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

static size_t entry_size(unsigned command)
{
    switch (command) {
    case XEN_XCMISS_get_info:
        return sizeof(struct xen_xcmiss_info);
    case XEN_XCMISS_get_totals:
    case XEN_XCMISS_get_deaths:
        return sizeof(struct xen_xcmiss_totals);
    default:
        return sizeof(struct xen_xcmiss_cpu);
    }
}

static void fill_events(struct xen_xcmiss_event *events)
{
    unsigned first = g_rand_int_range(dice, 0, 4);

    for (unsigned i = 0; i < XEN_XCMISS_MAX_EVENTS; i++)
        events[i] = (struct xen_xcmiss_event){
            .select = {mostly(0xc0 | g_rand_int_range(dice, 1, 4) << 16), one_in(30) ? wild() : 0},
            .counter = mostly((first + i) % 4)};
}

static void fill_labels(struct xen_xcmiss_label *labels)
{
    for (unsigned i = 0; i < XEN_XCMISS_MAX_EVENTS; i++) {
        labels[i].slot = mostly(0);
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

int main(int argc, char **argv)
{
    static unsigned outcomes[COMMANDS][EHWPOISON + 1];
    xc_interface *xen = xc_interface_open(NULL, NULL, 0);
    uint32_t session = 0, sampling = 0;

    if (argc != 3 || !xen)
        return 2;
    dice = g_rand_new_with_seed(strtoul(argv[1], NULL, 0));

    unsigned char *buffer = xencall_alloc_buffer(xc_interface_xcall_handle(xen), BUFFER_SIZE);

    for (long left = strtol(argv[2], NULL, 0); left > 0; left--) {
        unsigned command = g_rand_int_range(dice, 0, COMMANDS);
        struct xen_xcmiss_op op = {
            .magic = mostly(XEN_XCMISS_MAGIC),
            .version = mostly(XEN_XCMISS_ABI_VERSION),
            .cmd = command,
            .session = mostly(command > XEN_XCMISS_start_sampling ? sampling : session),
            .flags = mostly(command == XEN_XCMISS_join && one_in(4)),
            .nr = mostly(g_rand_int_range(dice, 1, 4)),
            /* A wild address is never one of this program's. */
            .buffer = one_in(12)   ? wild() | 1ULL << 63
                      : one_in(30) ? 0
                                   : (uintptr_t)buffer,
            .cursor = mostly(command == XEN_XCMISS_start_sampling ? 100000 : one_in(2)),
            .time = wild(),
        };
        size_t end = MAX(op.nr * entry_size(command), FILLED);

        if (command == COMMANDS - 1)
            op.cmd = wild() | 0x10;
        if (command == XEN_XCMISS_grant)
            fill_labels((void *)buffer);
        else
            fill_events((void *)buffer);
        if (end < BUFFER_SIZE)
            buffer[end] = CANARY;

        int error = send(xen, &op);

        if (end < BUFFER_SIZE && buffer[end] != CANARY)
            g_error("command %u wrote past its buffer", command);
        if (!error && command == XEN_XCMISS_join)
            session = op.session;
        if (!error && command == XEN_XCMISS_start_sampling)
            sampling = op.session;
        outcomes[command][error]++;
    }

    for (unsigned domid = 0; domid < 2; domid++)
        send(xen, &(struct xen_xcmiss_op){XEN_XCMISS_MAGIC, XEN_XCMISS_ABI_VERSION,
                                          XEN_XCMISS_revoke, .cursor = domid});
    for (unsigned command = 0; command < COMMANDS; command++)
        for (int error = 0; error <= EHWPOISON; error++)
            if (outcomes[command][error])
                printf("{\"command\": %u, \"result\": \"%s\", \"times\": %u}\n", command,
                       error ? strerrorname_np(error) : "ok", outcomes[command][error]);
    return 0;
}
