/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An event's selects, as runs and recordings store them. */
#pragma once

#include <jansson.h>

#include "events/events.h"

/*
 * Texts in hexadecimal: the select for each type of core, and then those that a sum adds. So the
 * lists are equal only for events that count the same.
 */
json_t *event_selects_json(const struct event *event);
void event_read_selects(struct event *event, const json_t *selects);
