/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/units.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/digits.h"
#include "base/fail.h"

struct unit {
    const char *names;
    double factor;
};

/* NaN unless the text is a decimal number and one of the units. The first is the default. */
static double parse_quantity(const char *text, const struct unit *units)
{
    g_autofree char *copy = g_strstrip(g_ascii_strdown(text, -1));
    char *end;
    double number = g_ascii_strtod(copy, &end);

    if (end == copy || strchr(copy, 'x') || !isfinite(number))
        return NAN;
    if (!*g_strchug(end))
        return number * units->factor;
    for (; units->names; units++) {
        g_auto(GStrv) names = g_strsplit(units->names, " ", -1);

        if (g_strv_contains((const char *const *)names, end))
            return number * units->factor;
    }
    return NAN;
}

int parse_number(const char *text, double *number)
{
    static const struct unit units[] = {{"", 1}, {0}};

    *number = parse_quantity(text, units);
    return isnan(*number) ? fail("'%s' is not a number, such as 2 or 0.5", text) : 0;
}

int parse_duration(const char *text, uint64_t *ns)
{
    static const struct unit units[] = {
        {"s sec secs second seconds", 1e9},
        {"ns", 1},
        {"us µs", 1e3},
        {"ms", 1e6},
        {"m min mins minute minutes", 60e9},
        {"h hour hours", 3600e9},
        {"d day days", 86400e9},
        {0},
    };
    double value = parse_quantity(text, units);

    if (!(value >= 0))
        return fail("'%s' is not a time, such as 5, 0.5, 2s, 10ms or 1h", text);
    if (value > 3650 * 86400e9)
        return fail("'%s' is too long: the limit is ten years", text);
    *ns = llround(value);
    return 0;
}

int parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {"b", 1},
        {"k kb kib", 0x1p10},
        {"m mb mib", 0x1p20},
        {"g gb gib", 0x1p30},
        {"t tb tib", 0x1p40},
        {0},
    };
    double value = parse_quantity(text, units);

    if (!(value >= 1 && value <= 0x1p62))
        return fail("'%s' is not a size, such as 500K, 64M or 2G", text);
    *bytes = llround(value);
    return 0;
}

struct shown show_integer(uint64_t value)
{
    struct shown shown = {""};

    put_integer(shown.text, value);
    return shown;
}

struct shown show_count(uint64_t value)
{
    struct shown shown = {""};
    char digits[INTEGER_ROOM], *at = shown.text;
    size_t count = put_integer(digits, value) - digits;

    for (size_t i = 0; i < count; i++) {
        if (i && (count - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return shown;
}

struct shown show_fixed(double value, unsigned decimals)
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    double scaled = fabs(value) * powers[decimals] + 0.5;
    struct shown shown = {"-"};
    char *digits = shown.text + (value < 0 && scaled >= 1);

    if (isnan(value))
        return shown;
    if (scaled >= 0x1p63)
        snprintf(shown.text, sizeof(shown.text), "%.3g", value);
    else if (decimals)
        put_decimal(digits, scaled, powers[decimals]);
    else
        put_integer(digits, scaled);
    return shown;
}

struct shown show_scaled(double value)
{
    static const char prefixes[] = " kMGTPE";
    unsigned scale = 0;

    for (; fabs(value) >= 999.5 && prefixes[scale + 1]; scale++)
        value /= 1000;
    if (!scale)
        return show_fixed(value, value != 0 && fabs(value) < 9.95);

    struct shown shown = show_fixed(value, (fabs(value) < 99.95) + (fabs(value) < 9.995));

    shown.text[strlen(shown.text)] = prefixes[scale];
    return shown;
}

struct shown show_ns(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    unsigned unit = 0;

    for (; fabs(ns) >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        ns /= 1000;

    struct shown shown = show_fixed(ns, unit && fabs(ns) < 9.95);

    if (!isnan(ns))
        g_strlcat(shown.text, units[unit], sizeof(shown.text));
    return shown;
}

struct shown show_utc(int64_t microseconds)
{
    time_t seconds = microseconds / G_USEC_PER_SEC;
    struct shown shown;
    struct tm utc;
    size_t length = strftime(shown.text, sizeof(shown.text), "%FT%T", gmtime_r(&seconds, &utc));

    snprintf(shown.text + length, sizeof(shown.text) - length, ".%03dZ",
             (int)(microseconds % G_USEC_PER_SEC / 1000));
    return shown;
}
