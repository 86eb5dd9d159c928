/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers in and out, the command line, and how long a measurement lasts. */
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include "base/fail.h"
#include "base/measurement.h"
#include "base/options.h"
#include "base/sort.h"
#include "base/text.h"
#include "base/units.h"

#include <cmocka.h>

static void durations_and_sizes_take_units(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *text;
        uint64_t ns;
    } good[] = {{"2", 2e9}, {".5", 5e8}, {" 10 MS ", 1e7}, {"50us", 5e4}, {"1.5m", 9e10}, {"0", 0}};
    static const char *const bad[] = {"", "s", "-1", "1,5", "nan", "inf", "0x10", "5 5", "1e30"};
    uint64_t value;

    for (unsigned i = 0; i < G_N_ELEMENTS(good); i++) {
        assert_int_equal(parse_duration(good[i].text, &value), 0);
        assert_int_equal(value, good[i].ns);
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(bad); i++) {
        assert_int_equal(parse_duration(bad[i], &value), -1);
        assert_int_equal(parse_size(bad[i], &value), -1);
    }
    assert_int_equal(parse_size("1.5MiB", &value), 0);
    assert_int_equal(value, 3 << 19);
}

static void check_digits(uint64_t value)
{
    char expected[32];

    snprintf(expected, sizeof(expected), "%" PRIu64, value);
    assert_string_equal(show_integer(value).text, expected);
    if (value > UINT32_MAX)
        return;
    snprintf(expected, sizeof(expected), "%.9f", value / 1e9);
    assert_string_equal(show_fixed(value / 1e9, 9).text, expected);
}

static void digits_are_those_of_printf(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t power = 1;

    for (unsigned digits = 1; digits <= 20; digits++, power *= 10) {
        check_digits(power - 1);
        check_digits(power);
    }
    /* Every value of both halves of a word. */
    for (uint64_t half = 0; half < 10000; half++)
        check_digits(half * 10001);
    for (unsigned i = 0; i < 10000; i++)
        check_digits(((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> i % 64);
    check_digits(UINT64_MAX);
}

static int by_key(const void *left, const void *right)
{
    const struct keyed *a = left, *b = right;

    return (a->key > b->key) - (a->key < b->key);
}

static void keys_of_any_range_sort_stably(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    for (unsigned bits = 1; bits <= 64; bits++) {
        g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(struct keyed));
        g_autoptr(GArray) spare = g_array_copy(items);

        for (uint64_t i = 0; i < 300; i++) {
            uint64_t key = ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> (64 - bits);

            g_array_append_vals(items, &(struct keyed){key + NS_PER_SECOND, i}, 1);
        }

        g_autoptr(GArray) expected = g_array_copy(items);

        g_array_sort(expected, by_key);
        sort_keyed(&items, &spare);
        assert_int_equal(items->len, expected->len);
        assert_memory_equal(items->data, expected->data, items->len * sizeof(struct keyed));
    }
}

static void numbers_round_as_people_expect(void **state G_GNUC_UNUSED)
{
    assert_string_equal(show_count(0).text, "0");
    assert_string_equal(show_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(show_fixed(0.046, 2).text, "0.05");
    assert_string_equal(show_fixed(-99.96, 1).text, "-100.0");
    assert_string_equal(show_fixed(-0.01, 1).text, "0.0");
    assert_string_equal(show_fixed(1e300, 2).text, "1e+300");
    assert_string_equal(show_scaled(NAN).text, "-");
    assert_string_equal(show_scaled(0.5).text, "0.5");
    assert_string_equal(show_scaled(999.4).text, "999");
    assert_string_equal(show_scaled(999.6).text, "1.00k");
    assert_string_equal(show_scaled(99.96e6).text, "100M");
}

static void a_kept_failure_outlives_later_ones(void **state G_GNUC_UNUSED)
{
    fail_with_cure("rename it: any name will do", "there is a guest '%s'", "a: b");

    struct failure kept = failure_keep();

    fail_usage("later, %s", failure_message());
    assert_null(failure_keep().cure);
    assert_string_equal(kept.cause, "there is a guest 'a: b'");
    assert_int_equal(fail_again(kept), -1);
    assert_string_equal(failure_message(), "there is a guest 'a: b': rename it: any name will do");
    assert_int_equal(failure_status(), 1);
}

static void text_is_cut_between_characters(void **state G_GNUC_UNUSED)
{
    g_autofree char *cut = text_fit("数据库", 4), *whole = text_fit("e\u0301e", 2);

    assert_string_equal(cut, "数~");
    assert_string_equal(whole, "e\u0301e");
}

static int format_after(const char *arguments)
{
    g_auto(GStrv) argv = g_strsplit(arguments, " ", -1);
    enum format format = FORMAT_TEXT;
    const char *path;
    const struct option_spec options[] = {
        FORMAT_OPTION(&format, "text|json|csv"), OUTPUT_OPTION(&path), {0}};
    struct command_line line = {.options = options, .takes_command = true};

    return options_parse(&line, g_strv_length(argv), argv) ?: (int)format;
}

static void the_format_follows_the_file_unless_it_is_given(void **state G_GNUC_UNUSED)
{
    assert_int_equal(format_after("stat -o run.JSON"), FORMAT_JSON);
    assert_int_equal(format_after("stat --format CSV -o run.json"), FORMAT_CSV);
    assert_int_equal(format_after("stat -o run.html"), -1);
    assert_int_equal(format_after("stat -o run.jsonl"), FORMAT_JSON);
    assert_int_equal(format_after("stat -o run.1"), FORMAT_TEXT);
    assert_int_equal(format_after("stat -o runs.pdf/first"), FORMAT_TEXT);
    assert_int_equal(format_after("stat -- ls --format csv -- x"), FORMAT_TEXT);
}

static int status_of(char *script)
{
    struct measurement measurement;

    assert_int_equal(
        measurement_begin(&measurement, 0, (char *[]){"sh", "-c", script, NULL}, false), 0);
    return measurement_end(&measurement);
}

static void a_measurement_has_its_commands_status(void **state G_GNUC_UNUSED)
{
    struct measurement measurement;

    assert_int_equal(status_of("exit 7"), 7);
    assert_int_equal(status_of("kill -KILL $$"), 128 + SIGKILL);
    assert_int_equal(status_of("kill -TERM $PPID; exec sleep 60"), 128 + SIGTERM);
    assert_int_equal(
        measurement_begin(&measurement, 0, (char *[]){"/no/such/program", NULL}, false), -1);
    assert_int_equal(failure_status(), 127);
    assert_int_equal(measurement_begin(&measurement, 0, (char *[]){"/", NULL}, false), -1);
    assert_int_equal(failure_status(), 126);
}

static void a_signal_ends_a_measurement_even_if_it_comes_twice(void **state G_GNUC_UNUSED)
{
    struct measurement measurement;

    assert_int_equal(measurement_begin(&measurement, 0, NULL, false), 0);
    assert_false(measurement_over(&measurement));
    raise(SIGINT);
    raise(SIGINT);
    assert_int_equal(poll(&(struct pollfd){.fd = measurement.fd, .events = POLLIN}, 1, 0), 1);
    assert_true(measurement_over(&measurement));
    assert_int_equal(measurement_end(&measurement), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_and_sizes_take_units),
        cmocka_unit_test(digits_are_those_of_printf),
        cmocka_unit_test(keys_of_any_range_sort_stably),
        cmocka_unit_test(numbers_round_as_people_expect),
        cmocka_unit_test(a_kept_failure_outlives_later_ones),
        cmocka_unit_test(text_is_cut_between_characters),
        cmocka_unit_test(the_format_follows_the_file_unless_it_is_given),
        cmocka_unit_test(a_measurement_has_its_commands_status),
        cmocka_unit_test(a_signal_ends_a_measurement_even_if_it_comes_twice),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
