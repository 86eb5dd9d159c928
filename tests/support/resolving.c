/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "support/resolving.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail
#include <string.h>

#include "base/fail.h"
#include "events/resolve.h"
#include "events/spelling.h"

void expect_codes(struct xen_xcmiss_info pmu, const char *list, const char *expected)
{
    g_auto(GStrv) names = spelling_split(list);
    g_autoptr(GString) codes = g_string_new(NULL);

    for (char **name = names; *name; name++) {
        struct event event;

        g_string_append_printf(codes, "%s%s", codes->len ? " " : "",
                               event_resolve(*name, &pmu, &event) ? "-" : event_raw_name(&event));
    }
    assert_string_equal(codes->str, expected);
}

void expect_names(struct xen_xcmiss_info pmu, const char *list, const char *expected)
{
    g_autoptr(GString) names = g_string_new(NULL);
    struct event_set set;

    assert_int_equal(events_resolve(list, &pmu, &set), 0);
    for (unsigned i = 0; i < set.count; i++)
        g_string_append_printf(names, "%s%s", i ? "," : "", set.events[i].name);
    assert_string_equal(names->str, expected);
}

void expect_refusal(struct xen_xcmiss_info pmu, const char *list, int status, const char *words)
{
    struct event_set set;

    assert_int_equal(events_resolve(list, &pmu, &set), -1);
    if (!strstr(failure_message(), words))
        assert_string_equal(failure_message(), words);
    assert_int_equal(failure_status(), status);
}
