/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A mistyped name gets the suggestion that was meant, and an unrelated one gets none. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#include "base/nearest.h"

static const char *const names[] = {"cycles", "llc-misses", "l2-misses", "weight", "cap", NULL};

static void suggests_after_each_kind_of_slip(void **state G_GNUC_UNUSED)
{
    assert_string_equal(nearest("cycle", names), "cycles");
    assert_string_equal(nearest("llc-missses", names), "llc-misses");
    assert_string_equal(nearest("l2-masses", names), "l2-misses");
    assert_string_equal(nearest("cpa", names), "cap");
    assert_string_equal(nearest("WIEGHT", names), "weight");
}

static void suggests_nothing_far_fetched(void **state G_GNUC_UNUSED)
{
    g_autofree char *huge = g_strnfill(1 << 20, 'c');

    assert_null(nearest("bananas", names));
    assert_null(nearest("", names));
    assert_null(nearest(huge, names));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(suggests_after_each_kind_of_slip),
        cmocka_unit_test(suggests_nothing_far_fetched),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
