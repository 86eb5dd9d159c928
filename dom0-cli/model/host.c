/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/host.h"

#include <glib.h>

#include "base/json.h"
#include "base/text.h"

static void append_field(GString *text, const char *before, const json_t *object, const char *key)
{
    const char *value = text_at(object, key);
    g_autofree char *safe = text_printable(value && *value ? value : "unknown");

    g_string_append(text, before);
    g_string_append(text, safe);
}

static void append_pool(GString *text, const char *before, const json_t *pool)
{
    json_t *slice = json_object_get(json_object_get(pool, "settings"), "timeslice_ms");

    append_field(text, before, pool, "scheduler");
    append_field(text, " (", pool, "name");
    if (slice)
        g_string_append_printf(text, ", %g ms slice", json_number_value(slice));
    g_string_append_c(text, ')');
}

char *host_heading(const json_t *host)
{
    GString *text = g_string_new(NULL);
    json_t *pools = json_object_get(host, "pools"), *cpus = json_object_get(host, "cpus");

    append_field(text, "Xen ", json_object_get(host, "xen"), "version");
    append_field(text, ", build ", json_object_get(host, "xen"), "build_id");
    append_field(text, "\nCPU: ", json_object_get(host, "cpu"), "brand");
    if (cpus)
        g_string_append_printf(text, ", %zu online", json_array_size(cpus));
    g_string_append(text, json_array_size(pools) ? "\nScheduler:" : "\nScheduler: unknown");
    for (size_t i = 0; i < json_array_size(pools); i++)
        append_pool(text, i ? ", " : " ", json_array_get(pools, i));
    return g_string_free(text, FALSE);
}

json_t *uuid_json(const uint8_t uuid[16])
{
    static const char digits[] = "0123456789abcdef";
    char text[36], *at = text;

    for (unsigned i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *at++ = '-';
        *at++ = digits[uuid[i] >> 4];
        *at++ = digits[uuid[i] & 15];
    }
    return json_stringn(text, sizeof(text));
}
