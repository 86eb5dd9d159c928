/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/units.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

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

/* Not printf, which would be most of what a refresh or a line of trace costs. */
static struct shown show_digits(uint64_t value, unsigned decimals, bool grouped, bool negative)
{
    struct shown shown;
    char digits[2 * sizeof(shown.text)] = {0};
    char *at = digits + sizeof(shown.text);

    for (unsigned place = 0; value || place <= decimals; place++, value /= 10) {
        if (place && place == decimals)
            *--at = '.';
        else if (grouped && place && place % 3 == 0)
            *--at = ',';
        *--at = '0' + value % 10;
    }
    if (negative)
        *--at = '-';
    memcpy(shown.text, at, sizeof(shown.text));
    return shown;
}

struct shown show_integer(uint64_t value)
{
    return show_digits(value, 0, false, false);
}

struct shown show_count(uint64_t value)
{
    return show_digits(value, 0, true, false);
}

struct shown show_fixed(double value, unsigned decimals)
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    double scaled = fabs(value) * powers[decimals] + 0.5;
    struct shown shown = {"-"};

    if (scaled < 0x1p63)
        return show_digits(scaled, decimals, false, value < 0 && scaled >= 1);
    if (!isnan(value))
        snprintf(shown.text, sizeof(shown.text), "%.3g", value);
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
