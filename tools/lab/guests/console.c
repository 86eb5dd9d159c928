/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Output through the PV console, which dom0's xenconsoled logs. */
#include "guest.h"

#include <xen/event_channel.h>
#include <xen/io/console.h>
#include <xen/sched.h>

static volatile struct xencons_interface *ring;
static struct evtchn_send channel;

void console_init(void *page, unsigned int port)
{
    ring = page;
    channel.port = port;
}

/* Blocks rather than spins: waiting for dom0 should add next to nothing to the guest's counts. */
static void drain(void)
{
    while (ring->out_cons != ring->out_prod) {
        hypercall(__HYPERVISOR_event_channel_op, EVTCHNOP_send, (unsigned long)&channel, 0, 0);
        block_for(0, 10000000);
    }
}

void print(const char *text)
{
    for (; *text; text++) {
        if (ring->out_prod - ring->out_cons == sizeof(ring->out))
            drain();
        ring->out[MASK_XENCONS_IDX(ring->out_prod, ring->out)] = *text;
        ring->out_prod++;
    }
}

void print_number(const char *label, int64_t number)
{
    char text[24], *c = text + sizeof(text);
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    *--c = '\0';
    do
        *--c = '0' + rest % 10;
    while (rest /= 10);
    if (number < 0)
        *--c = '-';
    print(label);
    print(c);
}

void power_off(int status)
{
    struct sched_shutdown shutdown = {SHUTDOWN_poweroff};

    print_number("guest-exit ", status);
    print("\n");
    drain();
    for (;;)
        hypercall(__HYPERVISOR_sched_op, SCHEDOP_shutdown, (unsigned long)&shutdown, 0, 0);
}
