/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/doctor/findings.h"

#include <stdbool.h>
#include <string.h>

#include "base/json.h"
#include "render/wrap.h"

enum {
    INDENT = 22
};

static const char *const verdict_names[] = {
    [VERDICT_OK] = "ok",           [VERDICT_NOTE] = "note",     [VERDICT_SKIPPED] = "skipped",
    [VERDICT_WARNING] = "warning", [VERDICT_FAILED] = "failed",
};

void finding(json_t *findings, const char *check, enum grade verdict, const char *cure,
             const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *valid_detail = g_utf8_make_valid(detail, -1);
    g_autofree char *valid_cure = cure ? g_utf8_make_valid(cure, -1) : NULL;

    json_array_append_new(findings, json_pack("{ssssssss?}", "check", check, "verdict",
                                              verdict_names[verdict], "detail", valid_detail,
                                              "cure", valid_cure));
}

unsigned findings_count(const json_t *findings, enum grade verdict)
{
    unsigned count = 0;

    for (size_t i = 0; i < json_array_size(findings); i++)
        count += !strcmp(text_at(json_array_get(findings, i), "verdict"), verdict_names[verdict]);
    return count;
}

void findings_print(const json_t *findings, FILE *out)
{
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *entry = json_array_get(findings, i);
        const char *verdict = text_at(entry, "verdict");
        bool failed = !strcmp(verdict, verdict_names[VERDICT_FAILED]);
        g_autofree char *label =
            g_strdup_printf("%-9s%s", failed ? "FAILED" : verdict, text_at(entry, "check"));

        write_wrapped(out, label, INDENT, text_at(entry, "detail"));
        if (text_at(entry, "cure"))
            write_wrapped(out, "                cure:", INDENT, text_at(entry, "cure"));
    }
}
