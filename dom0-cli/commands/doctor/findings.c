/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/doctor/findings.h"

#include "render/wrap.h"

enum {
    INDENT = 22
};

const char *const verdict_names[] = {
    [VERDICT_OK] = "ok",           [VERDICT_NOTE] = "note",     [VERDICT_SKIPPED] = "skipped",
    [VERDICT_WARNING] = "warning", [VERDICT_FAILED] = "failed",
};

void finding(GArray *findings, const char *check, enum outcome verdict, const char *cure,
             const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    struct check_result found = {check, g_intern_string(detail), g_intern_string(cure), verdict};

    g_array_append_val(findings, found);
}

unsigned findings_count(const GArray *findings, enum outcome verdict)
{
    unsigned count = 0;

    array_foreach (const struct check_result, found, findings)
        count += found->verdict == verdict;
    return count;
}

void findings_print(const GArray *findings, FILE *out)
{
    array_foreach (const struct check_result, found, findings) {
        const char *verdict =
            found->verdict == VERDICT_FAILED ? "FAILED" : verdict_names[found->verdict];
        g_autofree char *label = g_strdup_printf("%-9s%s", verdict, found->check);

        write_wrapped(out, label, INDENT, found->detail);
        if (found->cure)
            write_wrapped(out, "                cure:", INDENT, found->cure);
    }
}

json_t *findings_json(const GArray *findings)
{
    json_t *list = json_array();

    array_foreach (const struct check_result, found, findings) {
        g_autofree char *detail = g_utf8_make_valid(found->detail, -1);

        json_array_append_new(list, json_pack("{ssssssss?}", "check", found->check, "verdict",
                                              verdict_names[found->verdict], "detail", detail,
                                              "cure", found->cure));
    }
    return list;
}
