/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/json_stream.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/fail.h"

enum {
    BUFFER_BYTES = 1 << 16,
    MAX_DEPTH = 100,
};

struct json_stream {
    FILE *file;
    json_filter *is_unwanted;
    unsigned char buffer[BUFFER_BYTES];
    size_t start, end;   /* What the parser has not had yet. */
    unsigned past_lines; /* Before the buffer. */

    json_t *root, *open[MAX_DEPTH];
    unsigned depth;
    GString *section, *key, *number;
    bool skipping;
    unsigned skipped_depth;
    const char *fault;
};

/* Each of yajl's callbacks returns whether to go on. */

static bool refuse(struct json_stream *stream, const char *fault)
{
    stream->fault = fault;
    return false;
}

/* Takes over the value. */
static bool add_value(struct json_stream *stream, json_t *value)
{
    if (!value)
        return refuse(stream, "a number is too large, or a text is not UTF-8");
    if (!stream->depth) {
        stream->root = value;
        return json_is_object(value) || json_is_array(value) ||
               refuse(stream, "expected an object, starting with {");
    }

    json_t *parent = stream->open[stream->depth - 1];
    size_t members = json_object_size(parent);

    if (json_is_array(parent))
        return json_array_append_new(parent, value) == 0;
    if (json_object_setn_new(parent, stream->key->str, stream->key->len, value) < 0)
        return refuse(stream, "a key is not UTF-8");
    return json_object_size(parent) > members || refuse(stream, "a key comes twice");
}

/* Whether a value that has just ended is part of an unwanted member. */
static bool skip_value(struct json_stream *stream)
{
    bool skipped = stream->skipping;

    stream->skipping = stream->skipped_depth > 0;
    return skipped;
}

static int take_null(void *stream)
{
    return skip_value(stream) || add_value(stream, json_null());
}

static int take_boolean(void *stream, int value)
{
    return skip_value(stream) || add_value(stream, json_boolean(value));
}

static const char *copy_text(GString *copy, const void *text, size_t length)
{
    g_string_set_size(copy, length);
    return memcpy(copy->str, text, length);
}

static int take_number(void *context, const char *digits, size_t length)
{
    struct json_stream *stream = context;

    if (skip_value(stream))
        return true;

    const char *text = copy_text(stream->number, digits, length);
    char *end;

    errno = 0;

    json_int_t integer = strtoll(text, &end, 10);

    if (*end || errno)
        return add_value(stream, json_real(g_ascii_strtod(text, NULL)));
    return add_value(stream, json_integer(integer));
}

static int take_string(void *stream, const unsigned char *text, size_t length)
{
    if (skip_value(stream))
        return true;
    if (memchr(text, '\0', length))
        return refuse(stream, "a text holds \\u0000");
    return add_value(stream, json_stringn((const char *)text, length));
}

static int take_key(void *context, const unsigned char *key, size_t length)
{
    struct json_stream *stream = context;

    if (stream->skipping)
        return true;
    if (stream->depth == 1)
        copy_text(stream->section, key, length);
    copy_text(stream->key, key, length);
    stream->skipping = stream->is_unwanted(stream->section->str, stream->key->str);
    return true;
}

static bool begin(struct json_stream *stream, json_t *(*make)(void))
{
    if (stream->skipping) {
        stream->skipped_depth++;
        return true;
    }
    if (stream->depth == MAX_DEPTH)
        return refuse(stream, "it is nested too deeply");

    json_t *value = make();

    if (!add_value(stream, value))
        return false;
    stream->open[stream->depth++] = value;
    return true;
}

static int begin_object(void *stream)
{
    return begin(stream, json_object);
}

static int begin_array(void *stream)
{
    return begin(stream, json_array);
}

/* Stops the parser when the outermost value is whole. */
static int end_container(void *context)
{
    struct json_stream *stream = context;

    if (!stream->skipping)
        return --stream->depth > 0;
    stream->skipped_depth--;
    return skip_value(stream);
}

static const yajl_callbacks callbacks = {
    .yajl_null = take_null,
    .yajl_boolean = take_boolean,
    .yajl_number = take_number,
    .yajl_string = take_string,
    .yajl_map_key = take_key,
    .yajl_start_map = begin_object,
    .yajl_end_map = end_container,
    .yajl_start_array = begin_array,
    .yajl_end_array = end_container,
};

struct json_stream *json_stream_new(FILE *file, json_filter *is_unwanted)
{
    struct json_stream *stream = g_new0(struct json_stream, 1);

    stream->file = file;
    stream->is_unwanted = is_unwanted;
    stream->section = g_string_new(NULL);
    stream->key = g_string_new(NULL);
    stream->number = g_string_new(NULL);
    return stream;
}

void json_stream_free(struct json_stream *stream)
{
    json_decref(stream->root);
    g_string_free(stream->section, TRUE);
    g_string_free(stream->key, TRUE);
    g_string_free(stream->number, TRUE);
    g_free(stream);
}

static unsigned lines_read(const struct json_stream *stream)
{
    const unsigned char *at = stream->buffer, *end = at + stream->start;
    unsigned lines = stream->past_lines;

    for (; (at = memchr(at, '\n', end - at)); at++)
        lines++;
    return lines;
}

/* False at the end of the file. */
static bool fill_buffer(struct json_stream *stream)
{
    if (stream->start == stream->end) {
        stream->past_lines = lines_read(stream);
        stream->start = 0;
        stream->end = fread(stream->buffer, 1, BUFFER_BYTES, stream->file);
    }
    return stream->start < stream->end;
}

static bool skip_to_value(struct json_stream *stream)
{
    static const char blanks[] = " \t\r\n\xef\xbb\xbf";

    for (; fill_buffer(stream); stream->start++)
        if (!memchr(blanks, stream->buffer[stream->start], sizeof(blanks) - 1))
            return true;
    return false;
}

static int fail_at_line(const struct json_stream *stream, const char *fault)
{
    return fail("line %u: %.*s", lines_read(stream) + 1, (int)strcspn(fault, ".\n"), fault);
}

static int parse_value(struct json_stream *stream, yajl_handle parser)
{
    yajl_status status = yajl_status_ok;

    while (status == yajl_status_ok && fill_buffer(stream)) {
        status = yajl_parse(parser, stream->buffer + stream->start, stream->end - stream->start);
        stream->start += yajl_get_bytes_consumed(parser);
    }
    if (status == yajl_status_ok)
        return fail_at_line(stream, "the file ends too soon");
    if (status == yajl_status_client_canceled)
        return stream->fault ? fail_at_line(stream, stream->fault) : 1;

    unsigned char *fault = yajl_get_error(parser, false, NULL, 0);

    fail_at_line(stream, (char *)fault);
    yajl_free_error(parser, fault);
    return -1;
}

int json_stream_next(struct json_stream *stream, json_t **value)
{
    int status = 0;

    if (skip_to_value(stream)) {
        yajl_handle parser = yajl_alloc(&callbacks, NULL, stream);

        yajl_config(parser, yajl_dont_validate_strings, 1); /* jansson does. */
        status = parse_value(stream, parser);
        yajl_free(parser);
    }
    if (ferror(stream->file))
        return fail("%s", strerror(errno));
    if (status > 0)
        *value = g_steal_pointer(&stream->root);
    return status;
}
