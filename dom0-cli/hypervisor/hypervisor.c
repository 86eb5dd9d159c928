/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens Xen's interfaces, or finds out why that cannot be done. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/fail.h"
#include "hypervisor/handle.h"

#include <xen/features.h>

enum {
    DEFAULT_PATIENCE_US = 10 * G_USEC_PER_SEC
};

static bool runs_on_xen(void)
{
    g_autofree char *type = NULL;

    return g_file_get_contents("/sys/hypervisor/type", &type, NULL, NULL) &&
           g_str_has_prefix(type, "xen");
}

static bool runs_in_guest(void)
{
    g_autofree char *features = NULL;

    return g_file_get_contents("/sys/hypervisor/properties/features", &features, NULL, NULL) &&
           !(g_ascii_strtoull(features, NULL, 16) >> XENFEAT_dom0 & 1);
}

static enum obstacle explain_refusal(int error)
{
    if (!runs_on_xen()) {
        fail("this is not a Xen dom0: no Xen runs here. Boot the host with a patched Xen, or try "
             "'make demo' in the source tree");
        return OBSTACLE_NOT_XEN;
    }
    if (runs_in_guest()) {
        fail_with_cure("run xcmiss in dom0 of its host", "this is not a Xen dom0 but a guest");
        return OBSTACLE_NOT_DOM0;
    }
    if (geteuid()) {
        fail_with_cure("run this with sudo", "only root may talk to Xen");
        return OBSTACLE_NOT_ROOT;
    }
    if (error == ENOENT || error == ENODEV || error == ENXIO) {
        fail_with_cure("run 'modprobe xen-privcmd'", "dom0's kernel offers no /dev/xen/privcmd");
        return OBSTACLE_NO_DRIVER;
    }
    if (error == EPERM) {
        fail("the call to Xen was denied. If Xen uses Flask, boot a patched Xen with a policy that "
             "gives dom0 'pmu_ctrl'. If dom0's kernel is locked down, turn Secure Boot off");
        return OBSTACLE_DENIED;
    }
    fail("cannot talk to Xen: %s", strerror(error));
    return OBSTACLE_OTHER;
}

static enum obstacle check_library(struct hypervisor *hypervisor)
{
    xc_physinfo_t physinfo = {0};

    if (!xc_physinfo(hypervisor->xc, &physinfo))
        return OBSTACLE_NONE;
    if (errno != EACCES)
        return explain_refusal(errno);

    int version = xc_version(hypervisor->xc, XENVER_version, NULL);

    fail_with_cure(
        "install that release's libxen-dev, and build xcmiss again",
        "this xcmiss was built with a libxenctrl that does not match the running Xen %d.%d",
        version >> 16, version & 0xffff);
    return OBSTACLE_LIBRARY_MISMATCH;
}

static void ignore_message(xentoollog_logger *logger G_GNUC_UNUSED,
                           xentoollog_level level G_GNUC_UNUSED, int error G_GNUC_UNUSED,
                           const char *context G_GNUC_UNUSED, const char *format G_GNUC_UNUSED,
                           va_list arguments G_GNUC_UNUSED)
{
}

static enum obstacle connect_to_xen(struct hypervisor *hypervisor)
{
    static xentoollog_logger silent = {.vmessage = ignore_message};

    hypervisor->xc = xc_interface_open(&silent, &silent, 0);
    if (!hypervisor->xc)
        return explain_refusal(errno);
    hypervisor->buffer =
        xencall_alloc_buffer(xc_interface_xcall_handle(hypervisor->xc), BUFFER_SIZE);
    return hypervisor->buffer ? check_library(hypervisor) : explain_refusal(errno);
}

struct hypervisor *hypervisor_open(enum obstacle *obstacle)
{
    struct hypervisor *hypervisor = g_new0(struct hypervisor, 1);

    hypervisor->patience_us = DEFAULT_PATIENCE_US;
    hypervisor->lock_fd = -1;

    enum obstacle found = connect_to_xen(hypervisor);

    if (obstacle)
        *obstacle = found;
    if (!found)
        return hypervisor;
    hypervisor_close(hypervisor);
    return NULL;
}

void hypervisor_close(struct hypervisor *hypervisor)
{
    if (!hypervisor)
        return;
    store_close(hypervisor);
    if (hypervisor->lock_fd >= 0)
        close(hypervisor->lock_fd);
    if (hypervisor->buffer)
        xencall_free_buffer(xc_interface_xcall_handle(hypervisor->xc), hypervisor->buffer);
    if (hypervisor->xc)
        xc_interface_close(hypervisor->xc);
    g_free(hypervisor);
}

static int explain_status(uint32_t status)
{
    switch (status) {
    case XEN_XCMISS_STATUS_OFF:
        return fail_with_cure("take that off its boot line, and reboot",
                              "Xen was booted with xcmiss=off");
    case XEN_XCMISS_STATUS_NO_PMU:
        return fail_with_cure(
            "use a physical Intel or AMD host, or have the outer hypervisor expose its PMU",
            "this CPU offers Xen no usable performance counters (no PMU)");
    case XEN_XCMISS_STATUS_MSR_FAULT:
        return fail_with_cure("have that hypervisor expose its PMU, or use a physical host",
                              "the CPU advertises performance counters, but their registers fault, "
                              "probably because Xen runs under another hypervisor that hides them");
    case XEN_XCMISS_STATUS_NOT_COUNTING:
        return fail_with_cure("have that hypervisor expose its PMU, or use a physical host",
                              "the CPU advertises performance counters, but they do not count, "
                              "probably because Xen runs under another hypervisor that fakes them");
    case XEN_XCMISS_STATUS_VPMU:
        return fail_with_cure("take vpmu off its boot line, and reboot",
                              "Xen was booted with vpmu, which gives the counters to guests");
    case XEN_XCMISS_STATUS_NO_COUNTERS:
        return fail_with_cure(
            "turn off the firmware's power and utilization monitoring, or boot Xen with watchdog=0",
            "firmware or the NMI watchdog owns every performance counter");
    default:
        return fail_with_cure("see 'xl dmesg'",
                              "Xen cannot count, for a reason that this xcmiss does not know");
    }
}

enum obstacle hypervisor_probe(struct hypervisor *hypervisor, struct xen_xcmiss_info *info)
{
    unsigned xen_abi;
    int error = get_info(hypervisor, info, &xen_abi);

    if (info->flags & XEN_XCMISS_INFO_COUNTING && drop_dead_readers(hypervisor))
        error = get_info(hypervisor, info, &xen_abi);
    if (error == ENOSYS || error == EOPNOTSUPP) {
        fail_with_cure("build one with 'make xen', add it with 'xcmiss boot add', and boot it",
                       "the running Xen lacks the xcmiss patches");
        return OBSTACLE_UNPATCHED;
    }
    if (error == EPROTO) {
        fail_with_cure(
            "build Xen again with 'make xen', from the same source as this xcmiss, and boot it",
            "xcmiss and Xen's patches are of different versions (interface %u here, %u in Xen)",
            XEN_XCMISS_ABI_VERSION, xen_abi);
        return OBSTACLE_ABI_MISMATCH;
    }
    if (error)
        return explain_refusal(error);
    if (info->status == XEN_XCMISS_STATUS_OK)
        return OBSTACLE_NONE;
    explain_status(info->status);
    return OBSTACLE_STATUS;
}

const void *hypervisor_map(struct hypervisor *hypervisor, uint64_t mfn, size_t size)
{
    size_t pages = size / XC_PAGE_SIZE;
    xen_pfn_t *frames = g_new(xen_pfn_t, pages);

    for (size_t i = 0; i < pages; i++)
        frames[i] = mfn + i;

    void *address = xenforeignmemory_map(xc_interface_fmem_handle(hypervisor->xc), DOMID_XEN,
                                         PROT_READ, pages, frames, NULL);

    if (!address)
        fail("cannot map Xen's ring: %s. Under Flask, dom0 needs to map pages of domxen_t",
             strerror(errno));
    g_free(frames);
    return address;
}

void hypervisor_unmap(struct hypervisor *hypervisor, const void *address, size_t size)
{
    xenforeignmemory_unmap(xc_interface_fmem_handle(hypervisor->xc), (void *)address,
                           size / XC_PAGE_SIZE);
}
