/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/stored.h"

#include <inttypes.h>

json_t *event_selects_json(const struct event *event)
{
    json_t *selects = json_array();

    for (unsigned type = 0; type < XEN_XCMISS_CORE_TYPES; type++)
        json_array_append_new(selects, json_sprintf("0x%" PRIx64, event->select[type]));
    for (unsigned i = 0; i + 1 < MAX_TERMS && event->added[i]; i++)
        json_array_append_new(selects, json_sprintf("0x%" PRIx64, event->added[i]));
    return selects;
}

static uint64_t select_at(const json_t *selects, size_t index)
{
    return g_ascii_strtoull(json_string_value(json_array_get(selects, index)) ?: "", NULL, 16);
}

void event_read_selects(struct event *event, const json_t *selects)
{
    for (unsigned type = 0; type < XEN_XCMISS_CORE_TYPES; type++)
        event->select[type] = select_at(selects, type);
    for (unsigned i = 0; i + 1 < MAX_TERMS; i++)
        event->added[i] = select_at(selects, XEN_XCMISS_CORE_TYPES + i);
}
