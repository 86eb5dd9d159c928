/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/resolve.h"

#include <inttypes.h>
#include <string.h>

#include "base/fail.h"
#include "base/text.h"
#include "events/constraints.h"
#include "events/portable.h"
#include "events/spelling.h"
#include "events/unknown.h"
#include "events/vendor.h"

/* One event on its way from a spelling to selects. */
struct resolver {
    const struct xen_xcmiss_info *pmu;
    struct cpu_model model;
    struct spelling spelling;
    const struct portable_event *portable; /* If it was named as one. */
    struct event *event;
};

/* Says what is in the way where the CPU does have the event. */
static int fail_without_encoding(const struct resolver *resolver, unsigned type)
{
    const struct portable_event *portable = resolver->portable;
    const char *cores = type == XEN_XCMISS_CORE_ATOM ? "the E-cores of " : "";
    enum core core = resolver->model.types[type].core;
    const struct cpu_model broadwell = {.types = {{BROADWELL, NULL}}, .has_nodes = true};
    const struct encoding *later = portable_encoding(portable, &broadwell, 0);
    const char *reason = NULL;

    if (portable->kind == EVENT_OF_NODES && resolver->model.name && !resolver->model.has_nodes)
        return fail(
            "the events of %s do not tell local memory from remote: llc-load-misses has both",
            resolver->model.name);
    if (core == HASWELL && later)
        constraint_counters(core, later->code, &reason);
    else if (core & ANY_INTEL && !strcmp(portable->name, "ref-cycles"))
        reason = "on this CPU only a fixed counter has it, which xcmiss does not program; "
                 "bus-cycles also has a constant rate";
    if (reason)
        return fail("%s", reason);
    return fail("xcmiss knows no such event on %s%s; take a raw code from the CPU's manual, or "
                "another event from 'xcmiss list'",
                cores, cpu_model_name(resolver->pmu));
}

static int encode_portable(struct resolver *resolver)
{
    for (unsigned type = 0; type < resolver->model.type_count; type++) {
        const struct encoding *row = portable_encoding(resolver->portable, &resolver->model, type);

        if (!row)
            return fail_without_encoding(resolver, type);
        resolver->event->select[type] = row->code;
        memcpy(resolver->event->added, row->added, sizeof(row->added));
    }
    return 0;
}

/* Returns how many raw codes `text` consists of, with `separator` between them; or 0. */
static unsigned parse_codes(const char *text, const char *separator, uint64_t *codes, unsigned most)
{
    g_auto(GStrv) parts = g_strsplit(text, separator, (int)most);
    unsigned count = 0;

    for (; parts[count]; count++)
        if (!spelling_raw_code(parts[count], &codes[count]))
            return 0;
    return count;
}

static int clean_codes(uint64_t *codes, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        uint64_t rings = codes[i] & SELECT_RINGS;

        /* perf would ignore the bit, and the manual would not. */
        if (rings && rings != SELECT_RINGS)
            return fail("its code has a privilege bit (16 or 17) set: clear it, and add :u or :k");
        codes[i] &= ~(SELECT_RINGS | SELECT_CONTROL);
    }
    return 0;
}

static void set_fields(const struct resolver *resolver)
{
    for (unsigned type = 0; type < resolver->model.type_count; type++) {
        resolver->event->select[type] &= ~resolver->spelling.fields;
        resolver->event->select[type] |= resolver->spelling.values;
    }
}

/* One code, or one for each type of core. */
static int encode_raw(struct resolver *resolver, uint64_t *codes, unsigned count)
{
    struct event *event = resolver->event;

    if (count > resolver->model.type_count)
        return fail("a pair of codes is for a CPU with two types of core, but this one has one "
                    "type: give one code");
    if (clean_codes(codes, count) < 0)
        return -1;
    for (unsigned type = 0; type < resolver->model.type_count; type++)
        event->select[type] = codes[MIN(type, count - 1)];
    set_fields(resolver);
    if (count == resolver->model.type_count || portable_like(event, &resolver->model))
        return 0;
    return fail("P-cores and E-cores give codes different meanings: give one for each, in that "
                "order, as in %s",
                event_raw_name(event));
}

static int encode_sum(struct resolver *resolver, uint64_t *codes, unsigned count)
{
    if (resolver->model.type_count > 1)
        return fail("on a CPU with two types of core, an event cannot be a sum: count its parts");
    if (clean_codes(codes, count) < 0)
        return -1;
    for (unsigned i = 0; i < count; i++)
        if (!codes[i] || codes[i] == codes[(i + 1) % count])
            return fail_usage("the codes of a sum must differ, and none may be 0");
    resolver->event->select[XEN_XCMISS_CORE_MAIN] = codes[0];
    memcpy(resolver->event->added, codes + 1, (count - 1) * sizeof(*codes));
    return 0;
}

static int encode_vendor(struct resolver *resolver)
{
    for (unsigned type = 0; type < resolver->model.type_count; type++) {
        struct vendor_event named;
        int found = vendor_find(resolver->pmu, type, resolver->spelling.stem, &named);

        if (found < 0)
            return -1;
        if (!found && type == XEN_XCMISS_CORE_MAIN)
            return fail_unknown_event(resolver->spelling.stem, resolver->pmu);
        if (!found)
            return fail(
                "the E-cores have no event of that name, and a vCPU may run on either type: "
                "take a portable name, or give a raw code for each, as in r3f24/r0124");
        if (named.refusal)
            return fail("%s", named.refusal);
        resolver->event->select[type] = named.code;
        resolver->event->counters &= named.counters;
    }
    return 0;
}

/* Only libpfm4's modifiers leave a privilege bit in the selects. */
static int encode(struct resolver *resolver)
{
    const char *stem = resolver->spelling.stem;
    g_autofree char *head = g_strndup(stem, strcspn(stem, ":"));
    const char *rest = stem + strlen(head);
    uint64_t codes[MAX_TERMS] = {0};
    unsigned types = parse_codes(head, "/", codes, XEN_XCMISS_CORE_TYPES);
    unsigned terms = types ? 0 : parse_codes(head, "+", codes, MAX_TERMS);

    /* With a umask, DTLB_LOAD_MISSES is Intel's name and not perf's. */
    if (!*rest || !strchr(head, '_'))
        resolver->portable = portable_find(head);
    if (!resolver->portable && !types && !terms)
        return encode_vendor(resolver);
    if (*rest)
        return fail_unknown_modifier(rest);
    if (resolver->portable)
        return encode_portable(resolver);
    return types ? encode_raw(resolver, codes, types) : encode_sum(resolver, codes, terms);
}

/* perf has a PMU for each type of core, and counts an event on one of them. */
static int check_pmu(const struct resolver *resolver)
{
    const char *pmu = resolver->spelling.pmu;
    bool is_atom = resolver->model.types[XEN_XCMISS_CORE_MAIN].core & ANY_ATOM;

    if (!pmu || !strcmp(pmu, "cpu"))
        return 0;
    if (resolver->model.type_count > 1)
        return fail(
            "%s would count on one type of core, but a vCPU may run on either: write cpu in "
            "its place, or give a raw code for each type, as in r3f24/r0124",
            pmu);
    if (is_atom != !strcmp(pmu, "cpu_atom") || resolver->pmu->vendor != XEN_XCMISS_VENDOR_INTEL)
        return fail("this CPU has no cores of the type %s: write cpu in its place", pmu);
    return 0;
}

/* Adds the rings to one select, and narrows the event's counters to those that can count it. */
static int complete_select(const struct resolver *resolver, uint64_t *select, unsigned type)
{
    uint64_t rings = resolver->spelling.rings ?: *select & SELECT_RINGS;
    uint64_t code = *select & ~SELECT_RINGS, forbidden = code & ~resolver->pmu->select_mask;
    const char *reason = NULL;

    if (forbidden)
        return fail("it sets bits %#" PRIx64 " of the event select, which Xen does not allow",
                    forbidden);
    *select = code | (rings ?: SELECT_RINGS);
    resolver->event->counters &=
        constraint_counters(resolver->model.types[type].core, code, &reason);
    return reason ? fail("%s", reason) : 0;
}

/* Fills in all that follows from the codes, and refuses what the CPU or Xen cannot count. */
static int complete(const struct resolver *resolver)
{
    const struct xen_xcmiss_info *pmu = resolver->pmu;
    struct event *event = resolver->event;

    if (event->added[0] && resolver->spelling.fields)
        return fail("on this CPU it is a sum of counters, which takes no modifiers but :u and :k");
    set_fields(resolver);
    for (unsigned type = 0; type < resolver->model.type_count; type++)
        if (complete_select(resolver, &event->select[type], type) < 0)
            return -1;
    for (unsigned i = 0; i + 1 < MAX_TERMS && event->added[i]; i++)
        if (complete_select(resolver, &event->added[i], XEN_XCMISS_CORE_MAIN) < 0)
            return -1;

    /* Two portable names can have one code, and then the one that was typed stays. */
    const struct portable_event *portable = resolver->portable;

    if (!portable || resolver->spelling.fields)
        portable = portable_like(event, &resolver->model);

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
    struct resolver resolver = {.pmu = pmu, .model = cpu_model_of(pmu), .event = event};
    const struct spelling *spelling = &resolver.spelling;

    if (spelling_parse(name, &resolver.spelling) < 0)
        return -1;
    *event = (struct event){.name = spelling->label ?: g_intern_string(name),
                            .counters = pmu->counters,
                            .tunes_sampling = spelling->tunes_sampling};
    if (check_pmu(&resolver) < 0)
        return -1;
    if (encode(&resolver) < 0)
        return -1;
    if (complete(&resolver) < 0)
        return -1;

    const struct portable_event *namesake = spelling->label ? portable_find(spelling->label) : NULL;

    if (namesake && g_strcmp0(namesake->name, event->portable))
        return fail_usage("'%s' is the name of another event: choose another name=",
                          spelling->label);
    return 0;
}

const char *event_raw_name(const struct event *event)
{
    GString *name = g_string_new(NULL);

    for (unsigned type = 0; type < XEN_XCMISS_CORE_TYPES && event->select[type]; type++)
        g_string_append_printf(name, "%sr%04" PRIx64, type ? "/" : "",
                               event->select[type] & ~SELECT_RINGS);
    for (unsigned i = 0; i + 1 < MAX_TERMS && event->added[i]; i++)
        g_string_append_printf(name, "+r%04" PRIx64, event->added[i] & ~SELECT_RINGS);
    g_string_append(name, select_filter(event->select[XEN_XCMISS_CORE_MAIN]));
    return text_keep(g_string_free(name, FALSE));
}

const char *event_name(const struct event *event, const struct xen_xcmiss_info *pmu)
{
    struct cpu_model model = cpu_model_of(pmu);
    const struct portable_event *like = portable_like(event, &model);

    if (!like)
        return event_raw_name(event);
    return text_keep(g_strconcat(event->portable ?: like->name,
                                 select_filter(event->select[XEN_XCMISS_CORE_MAIN]), NULL));
}
