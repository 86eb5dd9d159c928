/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host's description: Xen's build and the CPUs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "hypervisor/handle.h"

/* Not xc_version, which lost some of these after 4.17. The answer is in the buffer. */
static int ask_version(struct hypervisor *hypervisor, unsigned what)
{
    return xencall2(xc_interface_xcall_handle(hypervisor->xc), __HYPERVISOR_xen_version, what,
                    (uintptr_t)hypervisor->buffer);
}

static const char *tidy_text(struct host *host, const char *text, size_t size)
{
    g_autofree char *valid = g_utf8_make_valid(text, strnlen(text, size));

    return host_text(host, g_strstrip(valid));
}

static void describe_build_id(struct hypervisor *hypervisor, struct host *host)
{
    struct xen_build_id *id = hypervisor->buffer;
    g_autoptr(GString) hex = g_string_new(NULL);

    id->len = XC_PAGE_SIZE;

    int length = ask_version(hypervisor, XENVER_build_id);

    for (int i = 0; i < length; i++)
        g_string_append_printf(hex, "%02x", id->buf[i]);
    if (length > 0)
        host->xen.build_id = host_text(host, hex->str);
}

static void describe_xen(struct hypervisor *hypervisor, struct host *host)
{
    int version = xc_version(hypervisor->xc, XENVER_version, NULL);
    const char *extra = ask_version(hypervisor, XENVER_extraversion) ? "" : hypervisor->buffer;
    g_autofree char *name = g_strdup_printf("%d.%d%.*s", version >> 16, version & 0xffff,
                                            (int)XEN_EXTRAVERSION_LEN, extra);

    host->xen.version = tidy_text(host, name, strlen(name));
    describe_build_id(hypervisor, host);
    if (!ask_version(hypervisor, XENVER_commandline))
        host->xen.boot_line = tidy_text(host, hypervisor->buffer, sizeof(xen_commandline_t));
}

static void describe_processor(struct hypervisor *hypervisor, struct host *host)
{
    static const char *const vendors[] = {[XEN_XCMISS_VENDOR_OTHER] = "other",
                                          [XEN_XCMISS_VENDOR_INTEL] = "intel",
                                          [XEN_XCMISS_VENDOR_AMD] = "amd"};
    struct xen_xcmiss_info info;
    unsigned xen_abi;

    if (!get_info(hypervisor, &info, &xen_abi))
        host->cpu =
            (struct host_processor){tidy_text(host, info.brand, sizeof(info.brand)),
                                    vendors[info.vendor], info.family, info.model, info.stepping};
}

static void add_caches(struct hypervisor *hypervisor, struct host *host)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct xen_xcmiss_cpu));

    hypervisor_get_cpus(hypervisor, entries);
    array_foreach (const struct xen_xcmiss_cpu, entry, entries) {
        struct host_cpu *cpu = host_cpu(host, entry->cpu);

        if (!cpu)
            continue;
        cpu->core_type = entry->core_type == XEN_XCMISS_CORE_ATOM ? "atom" : "main";
        cpu->llc = entry->llc_id;
        cpu->llc_kib = entry->llc_kib;
    }
}

static int describe_cpus(struct hypervisor *hypervisor, struct host *host)
{
    int max_cpus = xc_get_max_cpus(hypervisor->xc);
    unsigned count = MAX(max_cpus, 1);
    g_autofree xc_cputopo_t *topology = g_new0(xc_cputopo_t, count);

    if (xc_cputopoinfo(hypervisor->xc, &count, topology))
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it overlooks g_autofree. */
        return fail("cannot get the CPUs from Xen: %s", strerror(errno));
    for (unsigned id = 0; id < count; id++) {
        if (topology[id].core == XEN_INVALID_CORE_ID)
            continue;

        struct host_cpu *cpu = host_add_cpu(host);

        cpu->id = id;
        cpu->core = topology[id].core;
        cpu->socket = topology[id].socket;
        if (topology[id].node != XEN_INVALID_NODE_ID)
            cpu->node = topology[id].node;
    }
    add_caches(hypervisor, host);
    return 0;
}

/* Xen's topology also has offline CPUs, such as the threads that smt=0 parks. No pool has those. */
static void drop_offline_cpus(struct hypervisor *hypervisor, struct host *host)
{
    xc_cpumap_t unpooled = xc_cpupool_freeinfo(hypervisor->xc);

    for (guint i = unpooled ? array_length(host->cpus) : 0; i--;) {
        const struct host_cpu *cpu = &g_array_index(host->cpus, struct host_cpu, i);

        if (!host_pool(host, cpu->pool) && !xc_cpumap_testcpu(cpu->id, unpooled))
            g_array_remove_index(host->cpus, i);
    }
    free(unpooled);
}

struct host *hypervisor_describe(struct hypervisor *hypervisor, bool with_domains)
{
    g_autoptr(Host) host = host_new();

    describe_xen(hypervisor, host);
    describe_processor(hypervisor, host);
    if (describe_cpus(hypervisor, host) < 0)
        return NULL;
    describe_pools(hypervisor, host);
    drop_offline_cpus(hypervisor, host);
    if (with_domains && describe_domains(hypervisor, host) < 0)
        return NULL;
    return g_steal_pointer(&host);
}
