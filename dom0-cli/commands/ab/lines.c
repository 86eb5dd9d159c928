/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/lines.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/fail.h"
#include "base/text.h"

enum {
    MAX_FILE_SIZE = 1 << 20
};

int fail_at(const char *path, unsigned number)
{
    return fail("%s, line %u: %s", path, number, failure_message());
}

const char *lines_load(const char *path)
{
    FILE *file = fopen(path, "re");
    static char text[MAX_FILE_SIZE + 2];
    size_t size = file ? fread(text, 1, MAX_FILE_SIZE + 1, file) : 0;
    int error = !file || ferror(file) ? errno : 0;

    text[size] = '\0';
    if (file)
        fclose(file);
    if (error)
        fail("cannot read '%s': %s", path, strerror(error));
    else if (size > MAX_FILE_SIZE)
        fail("'%s' is over 1 MiB, the limit for an experiment file", path);
    else if (strlen(text) != size)
        fail("'%s' is binary or UTF-16: save the experiment as UTF-8 text", path);
    else
        return g_intern_string(text);
    return NULL;
}

/* Text pasted from a page brings no-break spaces, and joined files bring byte order marks. */
static bool is_blank(const char *character)
{
    gunichar c = g_utf8_get_char_validated(character, -1);

    return c == 0xfeff || c == 0x200b || (g_unichar_validate(c) && g_unichar_isspace(c));
}

static const char *trimmed(const char *start, const char *end)
{
    const char *last;

    while (start < end && is_blank(start))
        start = g_utf8_next_char(start);
    while ((last = g_utf8_find_prev_char(start, end)) && is_blank(last))
        end = last;
    return text_keep(g_strndup(start, end - start));
}

static const char *take_line(const char **cursor)
{
    const char *start = *cursor, *end = start + strcspn(start, "\r\n");

    *cursor = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    return trimmed(start, end);
}

static bool continues(const GString *text)
{
    size_t backslashes = 0;

    while (backslashes < text->len && text->str[text->len - 1 - backslashes] == '\\')
        backslashes++;
    return backslashes % 2;
}

/* The groups of the pattern, after the whole match; NULL if it does not match. */
static char **groups(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

const char *plain_value(const char *value)
{
    g_auto(GStrv) quoted = groups("^(?|\"([^\"]*)\"|'([^']*)')\\s*+([;#].*)?$", value);
    const char *end = value;

    if (quoted)
        return g_intern_string(quoted[1]);
    while (*end && !(strchr(";#", *end) && (end == value || g_ascii_isspace(end[-1]))))
        end++;
    return trimmed(value, end);
}

static int parse_line(const char *text, struct line *line)
{
    g_auto(GStrv) parts = NULL;

    if (!g_utf8_validate(text, -1, NULL))
        return fail("this is not UTF-8: save the file as UTF-8 text");
    if (*text == '[') {
        parts = groups("^\\[\\s*+([^]\\s]++)([^]]*+)\\]\\s*+([;#].*)?$", text);
        if (!parts)
            return fail("a heading stands alone on its line, and reads like [variant NAME]");
        line->kind = text_keep(g_utf8_strdown(parts[1], -1));
        line->name = plain_value(trimmed(parts[2], strchr(parts[2], '\0')));
        return 0;
    }
    parts = groups("^(?|((?i)score|better|unit)[. ]\\s*+([\\w.-]++)|([\\w-]++(?: [a-zA-Z]++)?)())"
                   "\\s*+[=:](.*)$",
                   text);
    if (!parts)
        return fail("expected KEY = VALUE, a [heading] or a # comment; to continue a command, "
                    "end the line before with a backslash");
    line->key = text_keep(g_strdelimit(g_utf8_strdown(parts[1], -1), "_ ", '-'));
    line->name = g_intern_string(parts[2]);
    line->value = trimmed(parts[3], strchr(parts[3], '\0'));
    return 0;
}

GArray *lines_parse(const char *path, const char *cursor)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct line));
    unsigned number = 0;

    while (*cursor) {
        g_autoptr(GString) text = g_string_new(take_line(&cursor));
        struct line line = {.number = ++number};

        if (!text->len || strchr("#;", *text->str))
            continue;
        /* The shell gets the backslash and the newline, and joins the lines itself. */
        for (; continues(text) && *cursor; number++)
            g_string_append_printf(text, "\n%s", take_line(&cursor));
        if (parse_line(text->str, &line)) {
            fail_at(path, line.number);
            return NULL;
        }
        g_array_append_val(lines, line);
    }
    return g_steal_pointer(&lines);
}
