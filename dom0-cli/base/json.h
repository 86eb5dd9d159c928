/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading and writing JSON. As in jansson, an object may be NULL or of another type. */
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

/* Writes the value and a newline, and releases it. ASCII only, so it is safe on a terminal too. */
void write_json(FILE *out, json_t *value);
void write_json_line(FILE *out, json_t *value);

/* A number, or null for one that is not finite. */
json_t *json_measure(double value);

/* Valid UTF-8 as a JSON string in ASCII, with its quotes. The caller frees it. */
char *json_quoted(const char *text);

/* A list of the texts, which end with NULL; or NULL for no texts. */
static inline json_t *json_texts(const char *const *texts)
{
    json_t *list = texts ? json_array() : NULL;

    for (; texts && *texts; texts++)
        json_array_append_new(list, json_string(*texts));
    return list;
}
