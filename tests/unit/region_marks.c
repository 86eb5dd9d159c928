/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The guest library notices a thread that left its CPU and came back, on this machine's kernel. */
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

/* NOLINTNEXTLINE(bugprone-suspicious-include): the rest of the library needs Xen. */
#include "../../tools/region/migration.c"

#include <cmocka.h>

static void move_to(unsigned cpu)
{
    cpu_set_t only;

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    assert_int_equal(sched_setaffinity(0, sizeof(only), &only), 0);
}

/* Whether a region that visits `cpu` and ends on `home` counts as disturbed. */
static bool is_disturbed(bool kernel_clears_marks, unsigned cpu, unsigned home)
{
    uint64_t mark = xcmiss_set_mark();

    move_to(cpu);
    move_to(home);
    if (!kernel_clears_marks)
        xcmiss_expire_mark();
    return XCMISS_GET(*mark_place()) != mark && xcmiss_may_have_moved(mark);
}

static void a_move_inside_system_calls_is_noticed(void **state __attribute__((unused)))
{
    unsigned cpus[2], found = 0;
    cpu_set_t allowed;

    sched_getaffinity(0, sizeof(allowed), &allowed);
    for (unsigned cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            cpus[found++] = cpu;
    if (found < 2 || !__rseq_size || count_moves() == UNKNOWN) {
        skip();
        return;
    }
    move_to(cpus[0]);

    bool kernel_clears_marks = xcmiss_prepare_marks();

    for (unsigned round = 0; round < 20; round++) {
        assert_true(is_disturbed(kernel_clears_marks, cpus[1], cpus[0]));
        assert_false(is_disturbed(kernel_clears_marks, cpus[0], cpus[0]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_move_inside_system_calls_is_noticed)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
