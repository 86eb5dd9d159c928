/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/score.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/fail.h"

/* Raw, because GLib would check all the output for UTF-8 again at each match. */
static GRegex *compile(const char *pattern, GError **error)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0,
                       error);
}

int score_check_pattern(const char *pattern)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GRegex) regex = compile(pattern, &error);

    if (!regex)
        return fail("%s", error->message);
    if (!g_regex_get_capture_count(regex))
        return fail("put the number in parentheses, as in ([0-9.]+) requests/s");
    return 0;
}

static bool is_digit(const char *text, int at)
{
    return at >= 0 && g_ascii_isdigit(text[at]);
}

static bool is_one_of(const char *text, int at, const char *set)
{
    return at >= 0 && text[at] && strchr(set, text[at]);
}

/* Such as the 234 of "1,234" or the 06 of "1.5e+06", which ([0-9.]+) would happily take. */
static bool begins_mid_number(const char *text, int start)
{
    int before = start - 1;

    if (is_digit(text, before) || (is_one_of(text, before, ".'") && is_digit(text, before - 1)))
        return true;
    if (is_one_of(text, before, ",") && is_digit(text, before - 1))
        return true;
    if (is_one_of(text, before, "-") && (!before || is_one_of(text, before - 1, " \t\n=:(")))
        return true;
    before -= is_one_of(text, before, "+-");
    return is_one_of(text, before, "eE") && is_digit(text, before - 1);
}

static bool ends_mid_number(const char *text, int end)
{
    if (is_one_of(text, end, "eE"))
        return is_digit(text, end + 1 + is_one_of(text, end + 1, "+-"));
    return is_digit(text, end + is_one_of(text, end, ".,'"));
}

/* A pattern that spells out the comma beside its group is reading a list, and is trusted. */
static bool is_fragment(const char *text, const int match[2], const int group[2])
{
    return ((group[0] == match[0] || !is_one_of(text, group[0] - 1, ",-")) &&
            begins_mid_number(text, group[0])) ||
           (group[1] == match[1] && ends_mid_number(text, group[1]));
}

int score_find(const char *pattern, const char *output, double *score)
{
    g_autoptr(GRegex) regex = compile(pattern, NULL);
    g_autoptr(GMatchInfo) info = NULL;
    g_autofree char *number = NULL;
    int match[2] = {-1, -1}, group[2] = {-1, -1};
    char *rest;

    for (g_regex_match(regex, output, 0, &info); g_match_info_matches(info);
         g_match_info_next(info, NULL)) {
        g_match_info_fetch_pos(info, 0, &match[0], &match[1]);
        if (!g_match_info_fetch_pos(info, 1, &group[0], &group[1]))
            group[0] = -1;
    }
    if (group[0] < 0)
        return fail("printed no score: nothing matches %s", pattern);

    number = g_strstrip(g_strndup(output + group[0], group[1] - group[0]));
    *score = g_ascii_strtod(number, &rest);
    /* A full stop may end the sentence. */
    if (rest == number || (*rest && strcmp(rest, ".") != 0) || !isfinite(*score))
        return fail("printed the score '%.40s', which is not a plain number such as 1234.5",
                    number);
    if (is_fragment(output, match, group))
        return fail(
            "printed a longer number, of which the pattern takes only '%.40s': widen the pattern, "
            "and have the workload print numbers without a thousands separator or decimal comma",
            number);
    return 0;
}
