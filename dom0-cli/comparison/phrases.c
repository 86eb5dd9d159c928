/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/phrases.h"

#include <math.h>
#include <stdio.h>

static struct shown show_digits(double value, int digits)
{
    struct shown shown;

    snprintf(shown.text, sizeof(shown.text), "%#.*g", digits, value);
    return shown;
}

struct shown show_value(double value)
{
    if (fabs(value) >= 9999.5 && fabs(value) < 1e18)
        return show_scaled(value);
    if (isnan(value) || value == 0 || fabs(value) >= 999.95)
        return show_fixed(value, 0);
    return show_digits(value, fabs(value) >= 1 ? 4 : 3);
}

struct shown show_ratio(double ratio)
{
    if (ratio > 0 && ratio < 0.01)
        return show_digits(ratio, 2);
    return ratio < 10 ? show_fixed(ratio, 3) : show_value(ratio);
}

struct shown show_change(double ratio)
{
    double percent = 100 * (ratio - 1);
    struct shown shown;

    if (ratio >= 2)
        snprintf(shown.text, sizeof(shown.text), "x%.*f", ratio < 9.95, fmin(ratio, 1e15));
    else
        snprintf(shown.text, sizeof(shown.text), "%+.*f%%", fabs(percent) < 9.95 || percent < -99,
                 percent);
    return shown;
}

struct shown show_interval(double low, double high)
{
    struct shown shown = {"-"};

    if (!isnan(low))
        snprintf(shown.text, sizeof(shown.text), "%.12s to %.12s", show_ratio(low).text,
                 show_ratio(high).text);
    return shown;
}

struct shown show_p(double p)
{
    /* Rounded down, so that a p under 0.05 never reads 0.050. */
    return p < 0.001 ? (struct shown){"<0.001"} : show_fixed(floor(p * 1000) / 1000, 3);
}

char *names_text(const GPtrArray *names, unsigned most)
{
    GString *text = g_string_new(NULL);
    guint shown = names->len > most + 1 ? most : names->len;

    for (guint i = 0; i < shown; i++) {
        if (i)
            g_string_append(text, i + 1 == names->len ? " and " : ", ");
        g_string_append(text, names->pdata[i]);
    }
    if (shown < names->len)
        g_string_append_printf(text, " and %u more", names->len - shown);
    return g_string_free(text, FALSE);
}
