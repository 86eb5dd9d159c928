/* SPDX-License-Identifier: GPL-2.0-or-later */
/* migrate DOMID COUNT: moves a guest's first vCPU between CPUs 1 and 2, faster than xl can. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>
#include <xenctrl.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: migrate DOMID COUNT");

    xc_interface *xen = xc_interface_open(NULL, NULL, 0);
    xc_cpumap_t hard = xen ? xc_cpumap_alloc(xen) : NULL;
    xc_cpumap_t soft = xen ? xc_cpumap_alloc(xen) : NULL;

    if (!hard || !soft)
        err(1, "cannot reach Xen");
    for (int left = atoi(argv[2]); left; left--) {
        hard[0] = 1 << (1 + left % 2);
        if (xc_vcpu_setaffinity(xen, atoi(argv[1]), 0, hard, soft, XEN_VCPUAFFINITY_HARD))
            err(1, "cannot move the guest");
        usleep(100);
    }
    free(hard);
    free(soft);
    return xc_interface_close(xen);
}
