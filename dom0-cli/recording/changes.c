/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/changes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

json_t *events_to_json(const struct event_set *events)
{
    json_t *list = json_array();

    for (const struct event *event = events->events; event < events->events + events->count;
         event++)
        json_array_append_new(list, json_pack("{ss ss? s[oo]}", "name", event->name, "portable",
                                              event->portable, "select",
                                              json_sprintf("0x%" PRIx64, event->select[0]),
                                              json_sprintf("0x%" PRIx64, event->select[1])));
    return list;
}

bool events_from_json(json_t *list, struct event_set *events)
{
    enum {
        MAX_EVENT_NAME = 1024
    };

    *events = (struct event_set){.count = MIN(json_array_size(list), MAX_EVENTS)};
    for (unsigned i = 0; i < events->count; i++) {
        json_t *object = json_array_get(list, i);
        const char *name, *selects[2];

        if (json_unpack(object, "{ss s[ss]}", "name", &name, "select", &selects[0], &selects[1]) ||
            strlen(name) > MAX_EVENT_NAME)
            return false;
        events->events[i] = (struct event){
            .name = g_intern_string(name),
            .portable = g_intern_string(text_at(object, "portable")),
            .select = {strtoull(selects[0], NULL, 16), strtoull(selects[1], NULL, 16)},
        };
    }
    return events->count && events->count == json_array_size(list);
}

json_t *domain_to_json(const struct domain *domain)
{
    return json_pack("{sI si ss ss}", "serial", (json_int_t)domain->serial, "id", domain->id,
                     "uuid", show_uuid(domain->uuid).text, "name", domain->name);
}

bool domain_from_json(json_t *object, struct domain *domain)
{
    json_int_t serial, id;
    const char *uuid;

    if (json_unpack(object, "{sI sI ss ss}", "serial", &serial, "id", &id, "uuid", &uuid, "name",
                    &domain->name) ||
        serial <= IDLE_SERIAL || serial > UINT32_MAX || id < 0 || id > UINT16_MAX ||
        !g_uuid_string_is_valid(uuid))
        return false;
    domain->serial = serial;
    domain->id = id;
    for (unsigned i = 0; i < sizeof(domain->uuid); i++, uuid += 2) {
        uuid += *uuid == '-';
        domain->uuid[i] = g_ascii_xdigit_value(uuid[0]) * 16 + g_ascii_xdigit_value(uuid[1]);
    }
    return true;
}
