/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/json.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

static void dump_json(FILE *out, json_t *value, size_t layout)
{
    char *text = json_dumps(value, layout | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));

    g_assert(text);
    fputs(text, out);
    putc('\n', out);
    free(text);
    json_decref(value);
}

void write_json(FILE *out, json_t *value)
{
    dump_json(out, value, JSON_INDENT(2));
}

void write_json_line(FILE *out, json_t *value)
{
    dump_json(out, value, JSON_COMPACT);
}

json_t *json_measure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

char *json_quoted(const char *text)
{
    json_auto_t *string = json_string(text);

    return json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
}
