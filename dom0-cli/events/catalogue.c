/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/catalogue.h"

#include <fnmatch.h>
#include <string.h>

#include "base/fail.h"
#include "base/text.h"
#include "events/portable.h"
#include "events/resolve.h"
#include "events/vendor.h"

struct search {
    const struct xen_xcmiss_info *pmu;
    const char *glob;
    bool has_pattern;
    GArray *entries;
};

static bool matches(const struct search *search, const char *name)
{
    return !fnmatch(search->glob, name, FNM_CASEFOLD);
}

static void add(struct search *search, struct catalogue_entry entry, const char *meaning)
{
    if (event_resolve(entry.name, search->pmu, &entry.event))
        entry.refusal = g_intern_string(failure_message());
    else if (meaning)
        entry.meaning = vendor_keep(g_strdup(meaning));
    else if (entry.event.portable)
        entry.meaning = text_keep(g_strconcat("the same as ", entry.event.portable, NULL));
    else
        entry.meaning = "see the vendor's manual";
    if (!entry.refusal || !entry.rare || search->has_pattern)
        g_array_append_val(search->entries, entry);
}

static char *portable_meaning(const struct portable_event *event, const struct xen_xcmiss_info *pmu)
{
    struct cpu_model model = cpu_model_of(pmu);
    const struct encoding *first = portable_encoding(event, &model, 0);
    const struct encoding *last = portable_encoding(event, &model, model.type_count - 1);

    if (!first || !last)
        return NULL;
    if (!strcmp(first->meaning, last->meaning))
        return g_strdup(first->meaning);
    return g_strdup_printf("P-cores: %s. E-cores: %s", first->meaning, last->meaning);
}

static void add_portable(struct search *search, const struct portable_event *event)
{
    bool wanted = matches(search, event->name);

    for (const char *const *alias = event->aliases; *alias; alias++)
        wanted |= matches(search, *alias);
    if (!wanted)
        return;

    g_autofree char *meaning = portable_meaning(event, search->pmu);
    g_autofree char *aliases = g_strjoinv(",", (char **)event->aliases);
    struct catalogue_entry entry = {.name = event->name,
                                    .source = "portable",
                                    .rare = event->kind != EVENT_USUAL,
                                    .aliases = *aliases ? g_intern_string(aliases) : NULL};

    add(search, entry, meaning);
}

static gboolean add_vendor(gpointer key, gpointer value, gpointer search)
{
    const struct vendor_event *event = value;

    if (matches(search, key))
        add(search, (struct catalogue_entry){.name = event->name, .source = event->source},
            event->description);
    return FALSE;
}

GArray *catalogue_of(const struct xen_xcmiss_info *pmu, const char *pattern)
{
    bool is_glob = pattern && strpbrk(pattern, "*?[");
    g_autofree char *glob = g_strdup_printf(is_glob ? "%s" : "*%s*", pattern ?: "");
    /* perf and Intel's manuals put a dot where libpfm4 has a colon. */
    struct search search = {pmu, g_strdelimit(glob, ".", ':'), pattern, NULL};
    g_autoptr(GTree) vendor = pattern ? vendor_events(pmu) : vendor_tree_new();

    if (!vendor)
        return NULL;
    search.entries = g_array_new(FALSE, FALSE, sizeof(struct catalogue_entry));
    for (const struct portable_event *event = portable_events; event->name; event++)
        add_portable(&search, event);
    g_tree_foreach(vendor, add_vendor, &search);
    return search.entries;
}
