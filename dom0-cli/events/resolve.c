/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/resolve.h"

#include <inttypes.h>
#include <string.h>

#include "base/fail.h"
#include "base/nearest.h"
#include "events/constraints.h"
#include "events/portable.h"
#include "events/vendor.h"

/* The interrupt and enable bits are the hypervisor's, though libpfm4 and its users set them. */
#define SELECT_CONTROL (UINT64_C(1) << 20 | UINT64_C(1) << 22)
#define HEX_DIGITS "0123456789abcdefABCDEF"

/* Cuts :u and :k off the end of `name`, and returns their bits. */
static uint64_t take_rings(char *name)
{
    uint64_t rings = 0;
    char *colon;

    while ((colon = strrchr(name, ':')) && colon[1] && !colon[1 + strspn(colon + 1, "ukUK")]) {
        if (strpbrk(colon, "uU"))
            rings |= XEN_XCMISS_SELECT_USR;
        if (strpbrk(colon, "kK"))
            rings |= XEN_XCMISS_SELECT_OS;
        *colon = '\0';
    }
    return rings;
}

static int encode_portable(const struct portable_event *portable, const struct xen_xcmiss_info *pmu,
                           const struct cpu_model *model, uint64_t *codes)
{
    for (unsigned type = 0; type < model->type_count; type++) {
        const struct encoding *row = portable_encoding(portable, model->types[type].core);

        if (!row)
            return fail("xcmiss knows no encoding of it for %s%s; take a raw code from the CPU's "
                        "manual, or another event from 'xcmiss list'",
                        type == XEN_XCMISS_CORE_ATOM ? "the E-cores of " : "", cpu_model_name(pmu));
        codes[type] = row->code;
    }
    return 0;
}

/* Reads rNNNN or r0xNNNN. Returns where it ends, or NULL. */
static const char *parse_code(const char *text, uint64_t *code)
{
    if (g_ascii_tolower(*text++) != 'r')
        return NULL;
    if (!g_ascii_strncasecmp(text, "0x", 2))
        text += 2;

    size_t digits = strspn(text, HEX_DIGITS);

    *code = g_ascii_strtoull(text, NULL, 16);
    return digits >= 1 && digits <= 16 ? text + digits : NULL;
}

/* Returns how many codes `name` consists of: 0, 1, or 2 with a slash between them. */
static unsigned parse_raw(const char *name, uint64_t *codes)
{
    const char *end = parse_code(name, &codes[XEN_XCMISS_CORE_MAIN]);

    if (!end || *end != '/')
        return end && !*end;
    end = parse_code(end + 1, &codes[XEN_XCMISS_CORE_ATOM]);
    return end && !*end ? 2 : 0;
}

static int encode_raw(const char *name, const struct cpu_model *model, uint64_t *codes)
{
    unsigned count = parse_raw(name, codes);

    if (count > model->type_count)
        return fail("two codes are for a CPU with two types of core, and this one has one");
    for (unsigned type = 0; type < count; type++) {
        uint64_t rings = codes[type] & SELECT_RINGS;

        /* perf would ignore the bit, and the manual would not. */
        if (rings && rings != SELECT_RINGS)
            return fail("its code has a privilege bit (16 or 17) set: clear it, and add :u or :k");
        codes[type] &= ~(SELECT_RINGS | SELECT_CONTROL);
    }
    if (count == model->type_count)
        return 0;
    codes[XEN_XCMISS_CORE_ATOM] = codes[XEN_XCMISS_CORE_MAIN];
    if (portable_with_codes(model, codes))
        return 0;
    return fail("P-cores and E-cores give codes different meanings: give one for each, in that "
                "order, as in %s/%s",
                name, name);
}

static gboolean collect_name(gpointer name, gpointer description G_GNUC_UNUSED, gpointer names)
{
    g_ptr_array_add(names, name);
    return FALSE;
}

static int fail_unknown(const char *name, const struct xen_xcmiss_info *pmu,
                        const struct cpu_model *model)
{
    const char *table = model->types[XEN_XCMISS_CORE_MAIN].libpfm;
    g_autoptr(GTree) vendor = vendor_events(table);
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const struct portable_event *event = portable_events; event->name; event++) {
        g_ptr_array_add(names, (gpointer)event->name);
        for (const char *const *alias = event->aliases; *alias; alias++)
            g_ptr_array_add(names, (gpointer)*alias);
    }
    g_tree_foreach(vendor, collect_name, names);
    g_ptr_array_add(names, NULL);

    const char *meant = nearest(name, (const char *const *)names->pdata);

    if (meant)
        return fail_usage("unknown event (did you mean '%s'?); 'xcmiss list' shows the names",
                          meant);
    if (strstr(name, "event=") || g_str_has_prefix(name, "0x"))
        return fail_usage("unknown event; write a raw code as r, umask and event, such as r412e");
    if (!g_tree_nnodes(vendor))
        return fail_usage("unknown event, and libpfm4 has no names for %s; use a raw code such as "
                          "r00c0, or a name from 'xcmiss list'",
                          cpu_model_name(pmu));
    return fail_usage("unknown event; 'xcmiss list' shows the names");
}

static int encode_vendor(const char *name, const struct xen_xcmiss_info *pmu,
                         const struct cpu_model *model, uint64_t *codes)
{
    for (unsigned type = 0; type < model->type_count; type++) {
        int found = vendor_encode(model->types[type].libpfm, name, &codes[type]);

        if (found < 0)
            return -1;
        if (!found && type == XEN_XCMISS_CORE_MAIN)
            return fail_unknown(name, pmu, model);
        if (!found)
            return fail("the E-cores have no such event: give a raw code for each type of core, "
                        "as in r3f24/r0124");
        if (!(codes[type] & SELECT_RINGS))
            return fail("its modifiers leave no privilege level to count in");
        codes[type] &= ~SELECT_CONTROL;
    }
    return 0;
}

/* Only vendors' names leave privilege bits in `codes`. */
static int encode(const char *name, const struct xen_xcmiss_info *pmu,
                  const struct cpu_model *model, uint64_t *codes)
{
    g_autofree char *stem = g_strndup(name, strcspn(name, ":"));
    const char *modifiers = name + strlen(stem);
    /* With a umask, DTLB_LOAD_MISSES is Intel's name and not perf's. */
    const struct portable_event *portable =
        *modifiers && strchr(stem, '_') ? NULL : portable_find(stem);

    if (!portable && !parse_raw(stem, codes))
        return encode_vendor(name, pmu, model, codes);
    if (*modifiers)
        return fail_usage("unknown modifier '%s': there are :u for user mode, and :k for kernel "
                          "mode and Xen",
                          modifiers);
    return portable ? encode_portable(portable, pmu, model, codes) : encode_raw(stem, model, codes);
}

/* Fills in all that follows from the selects, and refuses what the CPU or Xen cannot count. */
static int complete(struct event *event, const struct xen_xcmiss_info *pmu,
                    const struct cpu_model *model)
{
    uint64_t codes[XEN_XCMISS_CORE_TYPES] = {0};

    event->counters = pmu->counters;
    for (unsigned type = 0; type < model->type_count; type++) {
        uint64_t forbidden = event->select[type] & ~(pmu->select_mask | SELECT_RINGS);
        const char *reason = NULL;

        if (forbidden)
            return fail("it sets bits %#" PRIx64 " of the event select, which Xen does not allow",
                        forbidden);
        codes[type] = event->select[type] & ~SELECT_RINGS;
        event->counters &= constraint_counters(model->types[type].core, codes[type], &reason);
        if (reason)
            return fail("%s", reason);
    }

    const struct portable_event *portable = portable_with_codes(model, codes);

    /* The list of missing events speaks of the general counters only. */
    if (portable && portable->architectural >= 0 && pmu->vendor == XEN_XCMISS_VENDOR_INTEL &&
        pmu->missing_events >> portable->architectural & 1) {
        event->counters &= ~GENERAL_COUNTERS;
        if (!event->counters)
            return fail("the CPU reports that it lacks this event; see 'xcmiss list' for others");
    }
    if (!event->counters)
        return fail("this CPU has no counter that can count it");
    event->portable = portable ? g_intern_static_string(portable->name) : NULL;
    return 0;
}

int event_resolve(const char *name, const struct xen_xcmiss_info *pmu, struct event *event)
{
    struct cpu_model model = cpu_model_of(pmu);
    g_autofree char *bare = g_strdup(name);
    uint64_t rings = take_rings(bare);
    uint64_t codes[XEN_XCMISS_CORE_TYPES] = {0};

    if (encode(bare, pmu, &model, codes))
        return -1;
    *event = (struct event){.name = g_intern_string(name)};
    for (unsigned type = 0; type < model.type_count; type++) {
        event->select[type] = rings ? (codes[type] & ~SELECT_RINGS) | rings : codes[type];
        if (!(event->select[type] & SELECT_RINGS))
            event->select[type] |= SELECT_RINGS;
    }
    return complete(event, pmu, &model);
}

const char *event_raw_name(const uint64_t select[XEN_XCMISS_CORE_TYPES])
{
    g_autoptr(GString) name = g_string_new(NULL);

    for (unsigned type = 0; type < XEN_XCMISS_CORE_TYPES && select[type]; type++)
        g_string_append_printf(name, "%sr%04" PRIx64, type ? "/" : "",
                               select[type] & ~SELECT_RINGS);
    g_string_append(name, select_filter(select[XEN_XCMISS_CORE_MAIN]));
    return g_intern_string(name->str);
}

const char *event_name(const uint64_t select[XEN_XCMISS_CORE_TYPES],
                       const struct xen_xcmiss_info *pmu)
{
    struct cpu_model model = cpu_model_of(pmu);
    uint64_t codes[XEN_XCMISS_CORE_TYPES];

    for (unsigned type = 0; type < XEN_XCMISS_CORE_TYPES; type++)
        codes[type] = select[type] & ~SELECT_RINGS;

    const struct portable_event *portable = portable_with_codes(&model, codes);

    if (!portable)
        return event_raw_name(select);

    g_autofree char *name =
        g_strconcat(portable->name, select_filter(select[XEN_XCMISS_CORE_MAIN]), NULL);

    return g_intern_string(name);
}
