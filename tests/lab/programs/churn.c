/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * churn KERNEL COUNT IDS: builds and destroys bare PV guests that sweep 4 MiB once, one after
 * another, with that many ids from 100 on. xl cannot choose an id. Every tenth is renamed, and the
 * 55th never has a name.
 */
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <xenctrl.h>
#include <xenguest.h>
#include <xenstore.h>

enum {
    MEMORY_MIB = 10,
    POLL_US = 10000
};

#define MUST(call) g_assert_true(call)

static xc_interface *xen;
static struct xs_handle *store;

static void set_name(uint32_t id, const char *stem, int number)
{
    g_autofree char *path = g_strdup_printf("/local/domain/%u/name", id);
    g_autofree char *name = g_strdup_printf("%s%d", stem, number);

    MUST(xs_write(store, XBT_NULL, path, name, strlen(name)));
}

static void build(uint32_t id, const char *kernel)
{
    struct xc_dom_image *image = xc_dom_allocate(
        xen, "work=sweep size=4194304 passes=0 ms=600000 yield=0 op=0 vcpus=1", NULL);
    int port = xc_evtchn_alloc_unbound(xen, id, 0);

    MUST(image && port >= 0);
    image->container_type = XC_DOM_PV_CONTAINER;
    image->max_vcpus = 1;
    image->xenstore_evtchn = port;
    MUST(!xc_domain_max_vcpus(xen, id, 1) && !xc_domain_setmaxmem(xen, id, (MEMORY_MIB + 1) << 10));
    MUST(!xc_dom_kernel_file(image, kernel) && !xc_dom_boot_xen_init(image, xen, id) &&
         !xc_dom_parse_image(image) && !xc_dom_mem_init(image, MEMORY_MIB) &&
         !xc_dom_boot_mem_init(image) && !xc_dom_build_image(image) && !xc_dom_boot_image(image) &&
         !xc_dom_gnttab_init(image));
    MUST(xs_introduce_domain(store, id, xc_dom_p2m(image, image->xenstore_pfn), port));
    xc_dom_release(image);
}

static bool has_swept(uint32_t id)
{
    xc_domaininfo_t info;

    MUST(xc_domain_getinfolist(xen, id, 1, &info) == 1);
    return info.flags & XEN_DOMINF_blocked;
}

static void live(int number, uint32_t id, const char *kernel)
{
    g_autofree char *home = g_strdup_printf("/local/domain/%u", id);
    struct xen_domctl_createdomain config = {.max_vcpus = 1,
                                             .max_evtchn_port = 63,
                                             .max_grant_frames = 1,
                                             .grant_opts = XEN_DOMCTL_GRANT_version(1)};

    memcpy(config.handle, &number, sizeof(number));
    MUST(!xc_domain_create(xen, &id, &config));
    if (number != 55)
        set_name(id, "guest", number);
    build(id, kernel);
    MUST(!xc_domain_unpause(xen, id));
    if (number % 10 == 0)
        set_name(id, "renamed", number);
    while (!has_swept(id))
        g_usleep(POLL_US);
    MUST(xs_release_domain(store, id) && !xc_domain_destroy(xen, id));
    xs_rm(store, XBT_NULL, home);
}

int main(int argc, char **argv)
{
    xen = xc_interface_open(NULL, NULL, 0);
    store = xs_open(0);
    MUST(argc == 4 && xen && store);
    for (int number = 1; number <= strtol(argv[2], NULL, 10); number++)
        live(number, 100 + number % strtol(argv[3], NULL, 10), argv[1]);
    return 0;
}
