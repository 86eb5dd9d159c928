/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Events and domains, as the JSON of a chunk's changes holds them. */
#pragma once

#include "base/json.h"
#include "model/usage.h"

json_t *events_to_json(const struct event_set *events);
bool events_from_json(json_t *list, struct event_set *events);

json_t *domain_to_json(const struct domain *domain);

/* Puts the domain in the table. Returns the size of its names, or -1 if it is malformed. */
ssize_t domain_from_json(json_t *object, GHashTable *domains);
