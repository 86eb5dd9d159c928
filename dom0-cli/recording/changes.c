/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/changes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "events/stored.h"

json_t *events_to_json(const struct event_set *events)
{
    json_t *list = json_array();

    for (const struct event *event = events->events; event < events->events + events->count;
         event++)
        json_array_append_new(list,
                              json_pack("{ss ss? so}", "name", event->name, "portable",
                                        event->portable, "select", event_selects_json(event)));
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
        };
        event_read_selects(&events->events[i], json_object_get(object, "select"));
    }
    return events->count && events->count == json_array_size(list);
}

json_t *domain_to_json(const struct domain *domain)
{
    json_t *object =
        json_pack("{sI si ss ss}", "serial", (json_int_t)domain->serial, "id", domain->id, "uuid",
                  show_uuid(domain->uuid).text, "name", domain->name);
    json_auto_t *names = json_array();

    for (guint i = 0; i < domain->names->len; i++)
        if (strcmp(domain->names->pdata[i], domain->name) != 0)
            json_array_append_new(names, json_string(domain->names->pdata[i]));
    if (json_array_size(names))
        json_object_set(object, "other_names", names);
    if (domain->share.weight)
        json_object_update_new(object, json_pack("{si si si}", "pool", domain->share.pool, "weight",
                                                 domain->share.weight, "cap", domain->share.cap));
    return object;
}

ssize_t domain_from_json(json_t *object, GHashTable *domains)
{
    json_t *others = json_object_get(object, "other_names");
    json_int_t serial, id;
    const char *uuid, *name;
    struct domain domain = {0};
    size_t size = 0;

    if (json_unpack(object, "{sI sI ss ss}", "serial", &serial, "id", &id, "uuid", &uuid, "name",
                    &name))
        return -1;
    if (serial <= IDLE_SERIAL || serial > UINT32_MAX || id < 0 || id > UINT16_MAX ||
        !parse_uuid(uuid, domain.uuid))
        return -1;
    domain.serial = serial;
    domain.id = id;
    for (size_t i = 0; i <= json_array_size(others); i++) {
        domain.name = (char *)(json_string_value(json_array_get(others, i)) ?: name);
        size += strlen(domain.name) + 1;
        domains_put(domains, &domain);
    }
    domains_set_share(domains, serial,
                      (struct domain_share){integer_at(object, "pool"),
                                            integer_at(object, "weight"),
                                            integer_at(object, "cap")});
    return size;
}
