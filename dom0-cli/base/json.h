/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The members of JSON objects. As in jansson, an object may be NULL or of another type. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* NULL unless the member is a string. */
static inline const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* 0 unless the member is an integer. */
static inline json_int_t integer_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* Whether the two objects have equal members under `key`, or both have none. */
static inline bool agree_at(const json_t *a, const json_t *b, const char *key)
{
    const json_t *in_a = json_object_get(a, key), *in_b = json_object_get(b, key);
    return in_a == in_b || json_equal(in_a, in_b);
}
