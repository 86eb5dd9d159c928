/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/lines.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/fail.h"

enum {
    MAX_FILE_SIZE = 1 << 20
};

int fail_at(const char *path, unsigned number, const char *format, ...)
{
    g_autofree char *message = NULL;
    va_list arguments;

    va_start(arguments, format);
    message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail("%s, line %u: %s", path, number, message);
}

static char *read_file(const char *path)
{
    FILE *file = fopen(path, "re");
    char *text = g_malloc0(MAX_FILE_SIZE + 2);
    size_t size = file ? fread(text, 1, MAX_FILE_SIZE + 1, file) : 0;
    int error = !file || ferror(file) ? errno : 0;

    if (file)
        fclose(file);
    if (error)
        fail("cannot read '%s': %s", path, strerror(error));
    else if (size > MAX_FILE_SIZE)
        fail("'%s' is over 1 MiB, the limit for an experiment file", path);
    else if (strlen(text) != size)
        fail("'%s' is binary or UTF-16: save the experiment as UTF-8 text", path);
    else
        return text;
    g_free(text);
    return NULL;
}

/* Text pasted from a page brings no-break spaces, and joined files bring byte order marks. */
static bool is_blank(const char *character)
{
    gunichar c = g_utf8_get_char_validated(character, -1);

    return c == 0xfeff || c == 0x200b || (g_unichar_validate(c) && g_unichar_isspace(c));
}

static char *trimmed(const char *start, const char *end)
{
    const char *last;

    while (start < end && is_blank(start))
        start = g_utf8_next_char(start);
    while ((last = g_utf8_find_prev_char(start, end)) && is_blank(last))
        end = last;
    return g_strndup(start, end - start);
}

static char *take_line(const char **cursor)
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

char *plain_value(const char *value)
{
    g_auto(GStrv) quoted = groups("^(?|\"([^\"]*)\"|'([^']*)')\\s*+([;#].*)?$", value);
    const char *end = value;

    if (quoted)
        return g_strdup(quoted[1]);
    while (*end && !(strchr(";#", *end) && (end == value || g_ascii_isspace(end[-1]))))
        end++;
    return trimmed(value, end);
}

static int parse_line(const char *path, const char *text, struct line *line)
{
    g_auto(GStrv) parts = NULL;

    if (!g_utf8_validate(text, -1, NULL))
        return fail_at(path, line->number, "this is not UTF-8: save the file as UTF-8 text");
    if (*text == '[') {
        parts = groups("^\\[\\s*+([^]\\s]++)([^]]*+)\\]\\s*+([;#].*)?$", text);
        if (!parts)
            return fail_at(path, line->number,
                           "a heading stands alone on its line, and reads like [variant NAME]");
        g_autofree char *name = trimmed(parts[2], strchr(parts[2], '\0'));

        line->kind = g_utf8_strdown(parts[1], -1);
        line->name = plain_value(name);
        return 0;
    }
    parts = groups("^([\\w-]++(?: [a-zA-Z]++)?)\\s*+[=:](.*)$", text);
    if (!parts)
        return fail_at(path, line->number,
                       "expected KEY = VALUE, a [heading] or a # comment; to continue a command, "
                       "end the line before with a backslash");
    line->key = g_strdelimit(g_utf8_strdown(parts[1], -1), "_ ", '-');
    line->value = trimmed(parts[2], strchr(parts[2], '\0'));
    return 0;
}

static void line_clear(void *data)
{
    struct line *line = data;

    g_free(line->kind);
    g_free(line->name);
    g_free(line->key);
    g_free(line->value);
}

static GArray *parse_lines(const char *path, const char *file)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct line));
    unsigned number = 0;

    g_array_set_clear_func(lines, line_clear);
    for (const char *cursor = file; *cursor;) {
        g_autoptr(GString) text = NULL;
        g_autofree char *first = take_line(&cursor);
        struct line line = {.number = ++number};

        if (!*first || *first == '#' || *first == ';')
            continue;
        /* The shell gets the backslash and the newline, and joins the lines itself. */
        for (text = g_string_new(first); continues(text) && *cursor; number++) {
            g_autofree char *next = take_line(&cursor);

            g_string_append_printf(text, "\n%s", next);
        }
        if (parse_line(path, text->str, &line))
            return NULL;
        g_array_append_val(lines, line);
    }
    return g_steal_pointer(&lines);
}

GArray *lines_read(const char *path)
{
    char *file = read_file(path);
    GArray *lines = file ? parse_lines(path, file) : NULL;

    g_free(file);
    return lines;
}
