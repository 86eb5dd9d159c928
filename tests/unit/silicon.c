/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where this machine has real counters, our encodings count the self-test's load within its bounds
 * under perf_event_open. Elsewhere the test is skipped.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail

#include "base/fail.h"
#include "commands/doctor/checks.h"
#include "events/local.h"

static void our_encodings_count_the_chase_on_this_cpu(void **state G_GNUC_UNUSED)
{
    struct xen_xcmiss_info pmu;

    local_cpu(&pmu);

    struct backend *backend = perf_backend_new(&pmu);

    if (!backend) {
        print_message("No real counters to test with: %s.\n", failure_message());
        skip();
    }

    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(struct check_result));
    struct selftest test;

    check_backend(findings, backend, &test);
    g_free(backend);
    findings_print(findings, stdout);
    selftest_print(&test, stdout);
    selftest_free(&test);
    assert_int_equal(findings_count(findings, VERDICT_FAILED), 0);
    assert_int_not_equal(findings_count(findings, VERDICT_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(our_encodings_count_the_chase_on_this_cpu)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
