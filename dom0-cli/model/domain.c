/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/domain.h"

#include <fnmatch.h>
#include <string.h>

#include "base/units.h"

#define LEFT_ENDING "--migratedaway"
#define ARRIVED_ENDING "--incoming"

/* The first and the latest ones, so that a script that renames for ever takes no more memory. */
enum {
    MAX_NAMES = 16
};

struct uuid_text show_uuid(const uint8_t uuid[16])
{
    static const char digits[] = "0123456789abcdef";
    struct uuid_text shown = {0};
    char *at = shown.text;

    for (unsigned i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *at++ = '-';
        *at++ = digits[uuid[i] >> 4];
        *at++ = digits[uuid[i] & 15];
    }
    return shown;
}

bool parse_uuid(const char *text, uint8_t uuid[16])
{
    if (!text || !g_uuid_string_is_valid(text))
        return false;
    for (unsigned i = 0; i < 16; i++, text += 2) {
        text += *text == '-';
        uuid[i] = g_ascii_xdigit_value(text[0]) * 16 + g_ascii_xdigit_value(text[1]);
    }
    return true;
}

char *guest_name(const char *name)
{
    size_t length = strlen(name);

    if (g_str_has_suffix(name, LEFT_ENDING))
        length -= strlen(LEFT_ENDING);
    else if (g_str_has_suffix(name, ARRIVED_ENDING))
        length -= strlen(ARRIVED_ENDING);
    return length ? g_strndup(name, length) : g_strdup(name);
}

static void domain_free(void *data)
{
    struct domain *domain = data;

    g_ptr_array_unref(domain->names);
    g_free(domain->name);
    g_free(domain);
}

GHashTable *domains_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, domain_free);
}

const struct domain *domains_find(GHashTable *domains, uint32_t serial)
{
    return g_hash_table_lookup(domains, GUINT_TO_POINTER(serial));
}

/* What a domain is called until xenstore tells its name. */
static bool is_placeholder(const struct domain *domain, const char *name)
{
    g_autofree char *placeholder = g_strdup_printf("Domain-%u", domain->id);

    return domain->id && !strcmp(name, placeholder);
}

static void add_name(struct domain *domain, const char *name)
{
    if (is_placeholder(domain, name) ||
        g_ptr_array_find_with_equal_func(domain->names, name, g_str_equal, NULL))
        return;
    if (domain->names->len == MAX_NAMES)
        g_ptr_array_remove_index(domain->names, 1);
    g_ptr_array_add(domain->names, g_strdup(name));
}

void domains_put(GHashTable *domains, const struct domain *domain)
{
    struct domain *known = g_hash_table_lookup(domains, GUINT_TO_POINTER(domain->serial));
    g_autofree char *name = g_utf8_make_valid(domain->name, -1);

    if (!known) {
        known = g_new0(struct domain, 1);
        known->serial = known->latest = domain->serial;
        known->names = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(domains, GUINT_TO_POINTER(known->serial), known);
    }
    known->id = domain->id;
    memmove(known->uuid, domain->uuid, sizeof(known->uuid));
    known->left |= g_str_has_suffix(name, LEFT_ENDING);
    known->arrived |= g_str_has_suffix(name, ARRIVED_ENDING);
    g_free(known->name);
    known->name = guest_name(name);
    add_name(known, name);
}

void domains_set_share(GHashTable *domains, uint32_t serial, struct domain_share share)
{
    struct domain *domain = g_hash_table_lookup(domains, GUINT_TO_POINTER(serial));

    if (domain)
        domain->share = share;
}

static int by_uuid_and_age(const void *left, const void *right)
{
    const struct domain *a = left, *b = right;
    int order = memcmp(a->uuid, b->uuid, sizeof(a->uuid));

    return order ? order : (a->serial > b->serial) - (a->serial < b->serial);
}

static gboolean has_migrated(void *serial G_GNUC_UNUSED, void *data, void *context G_GNUC_UNUSED)
{
    const struct domain *domain = data;

    return domain->left || domain->arrived;
}

/* A reboot keeps the UUID too, so one of the two must have had a migration's name. */
static bool goes_on_as(const struct domain *domain, const struct domain *next)
{
    return !memcmp(domain->uuid, next->uuid, sizeof(next->uuid)) && (domain->left || next->arrived);
}

bool domains_link(GHashTable *domains)
{
    bool linked = false;

    if (!g_hash_table_find(domains, has_migrated, NULL))
        return false;

    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(domains), by_uuid_and_age);

    for (GList *at = g_list_last(sorted); at->prev; at = at->prev) {
        struct domain *next = at->data, *domain = at->prev->data;

        if (!goes_on_as(domain, next))
            continue;
        domain->latest = next->latest;
        linked = true;
        for (guint i = 0; i < domain->names->len; i++) {
            g_autofree char *name = guest_name(domain->names->pdata[i]);

            add_name(g_hash_table_lookup(domains, GUINT_TO_POINTER(next->latest)), name);
        }
    }
    return linked;
}

static bool name_matches(const char *name, const char *pattern)
{
    return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

static bool matches_one(const struct domain *domain, const char *pattern)
{
    uint8_t uuid[16];

    if (name_matches(domain->name, pattern) || !strcmp(pattern, show_integer(domain->id).text))
        return true;
    for (guint i = 0; domain->names && i < domain->names->len; i++)
        if (name_matches(domain->names->pdata[i], pattern))
            return true;
    return parse_uuid(pattern, uuid) && !memcmp(uuid, domain->uuid, sizeof(uuid));
}

bool domain_matches(const struct domain *domain, const char *selection)
{
    /* As a whole first, since a name may hold a comma. */
    if (!selection || matches_one(domain, selection))
        return true;

    g_auto(GStrv) patterns = g_strsplit(selection, ",", -1);

    for (char **pattern = patterns; *pattern; pattern++)
        if (matches_one(domain, g_strstrip(*pattern)))
            return true;
    return false;
}
