/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/wording.h"

#include <math.h>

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

struct shown show_interval(const struct ratio *estimate)
{
    struct shown shown = {"-"};

    if (!isnan(estimate->low))
        snprintf(shown.text, sizeof(shown.text), "%.12s to %.12s", show_ratio(estimate->low).text,
                 show_ratio(estimate->high).text);
    return shown;
}

struct shown show_p(double p)
{
    /* Rounded down, so that a p under 0.05 never reads 0.050. */
    return p < 0.001 ? (struct shown){"<0.001"} : show_fixed(floor(p * 1000) / 1000, 3);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_LOWER] = "lower",
        [VERDICT_HIGHER] = "higher",
        [VERDICT_EQUIVALENT] = "equivalent",
        [VERDICT_INCONCLUSIVE] = "inconclusive",
    };

    return names[verdict];
}

const char *test_name(const struct finding *finding)
{
    if (isnan(finding->estimate.p))
        return NULL;
    return finding->estimate.paired ? "paired" : "welch";
}

char *verdict_text(const struct comparison *comparison, const struct finding *finding)
{
    bool differs = finding_differs(finding);
    GString *text = g_string_new(verdict_name(finding->verdict) ?: "-");

    if (!finding->available[0] && !finding->available[1])
        g_string_assign(text, "not measured");
    else if (!finding->available[0] || !finding->available[1])
        g_string_printf(
            text, "only in %s",
            comparison_side(comparison, finding->available[0] ? 0 : finding->side)->name);
    if (finding->verdict == VERDICT_EQUIVALENT && finding->all_zero)
        g_string_append(text, ", always 0");
    if (differs && finding->better)
        g_string_append(text, (finding->verdict == VERDICT_HIGHER) == (finding->better > 0)
                                  ? " (better)"
                                  : " (worse)");
    if (differs && finding->within_margin)
        g_string_append_printf(text, ", within %g%%", 100 * comparison->margin);
    if (finding->runs_needed > MOST_RUNS_NEEDED)
        g_string_append_printf(text, ", needs n>%u", finding->runs_needed - 1);
    else if (finding->runs_needed)
        g_string_append_printf(text, ", needs n=%u", finding->runs_needed);
    if (differs && finding->cpu_moved && measure_is_count(&finding->measure))
        g_string_append(text, ", CPU% moved");
    return g_string_free(text, FALSE);
}

char *pairing_text(const struct comparison *comparison, unsigned side)
{
    return g_strdup_printf("%s / %s", comparison_side(comparison, side)->name,
                           comparison_side(comparison, 0)->name);
}

char *cpu_text(const struct comparison *comparison)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < comparison->sides->len; i++) {
        const char *brand = comparison_side(comparison, i)->cpu_brand;

        if (g_hash_table_add(seen, (char *)(brand ?: "not recorded")))
            g_string_append_printf(text, "%s%s", i ? "; " : "", brand ?: "not recorded");
    }
    return g_string_free(text, FALSE);
}

char *method_text(const struct comparison *comparison)
{
    static const char *const test_titles[2][2] = {
        {"Welch's t", "Welch's t"}, {"Paired t", "Paired t (one n) or Welch's t (two)"}};
    bool paired = false, welch = false, unsettled = false;
    GString *text = g_string_new("Values are geometric means over n runs.");

    for (guint i = 0; i < comparison->findings->len; i++) {
        const struct finding *finding = comparison_finding(comparison, i);

        paired |= test_name(finding) && finding->estimate.paired;
        welch |= test_name(finding) && !finding->estimate.paired;
        unsettled |= finding->runs_needed > 0;
    }
    if (comparison->tests)
        g_string_append_printf(
            text,
            " %s on log values. Each interval stands alone; p and the verdicts have Holm's "
            "correction for %zu test%s. Equivalent means within %g%%.",
            test_titles[paired][welch], comparison->tests, comparison->tests > 1 ? "s" : "",
            100 * comparison->margin);
    if (unsettled)
        g_string_append(text, " The n needed is a rough guess for a new experiment.");
    return g_string_free(text, FALSE);
}
