/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host's description: Xen's build and the CPUs. */
#include <errno.h>
#include <string.h>

#include "base/fail.h"
#include "base/json.h"
#include "hypervisor/handle.h"

/* Not xc_version, which lost some of these after 4.17. The answer is in the buffer. */
static int ask_version(struct hypervisor *hypervisor, unsigned what)
{
    return xencall2(xc_interface_xcall_handle(hypervisor->xc), __HYPERVISOR_xen_version, what,
                    (uintptr_t)hypervisor->buffer);
}

static json_t *text_json(const char *text, size_t size)
{
    g_autofree char *valid = g_utf8_make_valid(text, strnlen(text, size));

    return json_string(g_strstrip(valid));
}

static json_t *build_id_json(struct hypervisor *hypervisor)
{
    struct xen_build_id *id = hypervisor->buffer;
    g_autoptr(GString) hex = g_string_new(NULL);

    id->len = XC_PAGE_SIZE;

    int length = ask_version(hypervisor, XENVER_build_id);

    for (int i = 0; i < length; i++)
        g_string_append_printf(hex, "%02x", id->buf[i]);
    return length > 0 ? json_string(hex->str) : json_null();
}

static json_t *describe_xen(struct hypervisor *hypervisor)
{
    int version = xc_version(hypervisor->xc, XENVER_version, NULL);
    const char *extra = ask_version(hypervisor, XENVER_extraversion) ? "" : hypervisor->buffer;
    g_autofree char *name = g_strdup_printf("%d.%d%.*s", version >> 16, version & 0xffff,
                                            (int)XEN_EXTRAVERSION_LEN, extra);
    json_t *xen = json_pack("{soso}", "version", text_json(name, strlen(name)), "build_id",
                            build_id_json(hypervisor));

    if (!ask_version(hypervisor, XENVER_commandline))
        json_object_set_new(xen, "boot_line",
                            text_json(hypervisor->buffer, sizeof(xen_commandline_t)));
    return xen;
}

static json_t *describe_cpu(struct hypervisor *hypervisor)
{
    const struct xen_xcmiss_info *info = hypervisor->buffer;
    struct xen_xcmiss_op op = {.cmd = XEN_XCMISS_get_info, .nr = 1, .buffer = (uintptr_t)info};

    if (hypervisor_call(hypervisor, &op))
        return NULL;

    const char *vendor = info->vendor == XEN_XCMISS_VENDOR_INTEL ? "intel"
                         : info->vendor == XEN_XCMISS_VENDOR_AMD ? "amd"
                                                                 : "other";

    return json_pack("{so ss si si si}", "brand", text_json(info->brand, sizeof(info->brand)),
                     "vendor", vendor, "family", info->family, "model", info->model, "stepping",
                     info->stepping);
}

json_t *find_by_id(const json_t *array, json_int_t id)
{
    /* Where numbers have no gaps, the first look finds it. */
    for (size_t size = json_array_size(array), i = 0; i < size; i++) {
        json_t *element = json_array_get(array, (id + i) % size);

        if (integer_at(element, "id") == id)
            return element;
    }
    return NULL;
}

static void add_caches(struct hypervisor *hypervisor, json_t *cpus)
{
    const struct xen_xcmiss_cpu *entries = hypervisor->buffer;
    struct xen_xcmiss_op op = {.cmd = XEN_XCMISS_get_cpus, .buffer = (uintptr_t)entries};

    while (op.cursor != XEN_XCMISS_DONE) {
        op.nr = HYPERVISOR_BUFFER_SIZE / sizeof(*entries);
        if (hypervisor_call(hypervisor, &op))
            return;
        for (const struct xen_xcmiss_cpu *cpu = entries; cpu < entries + op.nr; cpu++)
            json_object_update_new(
                find_by_id(cpus, cpu->cpu),
                json_pack("{ss sI sI}", "core_type",
                          cpu->core_type == XEN_XCMISS_CORE_ATOM ? "atom" : "main", "llc",
                          (json_int_t)cpu->llc_id, "llc_kib", (json_int_t)cpu->llc_kib));
    }
}

static json_t *describe_cpus(struct hypervisor *hypervisor)
{
    int max_cpus = xc_get_max_cpus(hypervisor->xc);
    unsigned count = MAX(max_cpus, 1);
    xc_cputopo_t *topology = g_new0(xc_cputopo_t, count);

    if (xc_cputopoinfo(hypervisor->xc, &count, topology)) {
        fail("cannot get the CPUs from Xen: %s", strerror(errno));
        g_free(topology);
        return NULL;
    }

    json_t *cpus = json_array();

    for (unsigned cpu = 0; cpu < count; cpu++)
        if (topology[cpu].core != XEN_INVALID_CORE_ID)
            json_array_append_new(cpus,
                                  json_pack("{si si si sn}", "id", cpu, "core", topology[cpu].core,
                                            "socket", topology[cpu].socket, "pool"));
    g_free(topology);
    add_caches(hypervisor, cpus);
    return cpus;
}

json_t *hypervisor_describe(struct hypervisor *hypervisor, bool with_domains)
{
    json_auto_t *cpus = describe_cpus(hypervisor);

    if (!cpus)
        return NULL;

    json_auto_t *pools = describe_pools(hypervisor, cpus);
    json_t *domains = with_domains ? describe_domains(hypervisor, pools) : NULL;

    if (with_domains && !domains)
        return NULL;
    return json_pack("{so so* sO sO so*}", "xen", describe_xen(hypervisor), "cpu",
                     describe_cpu(hypervisor), "cpus", cpus, "pools", pools, "domains", domains);
}
