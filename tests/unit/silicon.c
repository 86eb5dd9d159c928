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

    struct meter *meter = perf_meter_new(&pmu);

    if (!meter) {
        print_message("No real counters to test with: %s.\n", failure_message());
        skip();
    }

    json_auto_t *findings = json_array(), *figures = check_meter(findings, meter);

    g_free(meter);
    findings_print(findings, stdout);
    selftest_print(figures, stdout);
    assert_int_equal(findings_count(findings, VERDICT_FAILED), 0);
    assert_int_not_equal(findings_count(findings, VERDICT_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(our_encodings_count_the_chase_on_this_cpu)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
