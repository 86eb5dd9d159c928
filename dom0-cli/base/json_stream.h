/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Large JSON files, of one value or of many. yajl parses them, in an eighth of jansson's time. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Whether to pass over a member, which lies somewhere inside the top-level member `section`. */
typedef bool json_filter(const char *section, const char *key);

struct json_stream;

struct json_stream *json_stream_new(FILE *file, json_filter *is_unwanted);
void json_stream_free(struct json_stream *stream);

/*
 * Returns 1 and the next object or array, 0 at the end of the file, or -1. A byte order mark may
 * come before a value. A key may not come twice in an object.
 */
int json_stream_next(struct json_stream *stream, json_t **value);
