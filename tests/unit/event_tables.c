/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names come from the vendors' JSON tables, in Intel's layout and in perf's. The events are made
 * up. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/options.h"
#include "events/catalogue.h"
#include "events/resolve.h"
#include "support/cpus.h"
#include "support/resolving.h"
#include "support/scratch.h"

#define GRANITE_RAPIDS intel_cpu(0xad, 8)

/* With ' for ". */
static void write_table(const char *path, const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');

    scratch_write(path, "%s", json);
}

static void write_intels(void)
{
    scratch_write("intel/mapfile.csv",
                  "Family-model,Version,Filename,EventType,Core Type,Id,Role\r\n"
                  "GenuineIntel-6-AD,V1,/new/events/outside.json,uncore,,,\r\n"
                  "GenuineIntel-6-A,V1,/old/events/old.json,core,,,\r\n"
                  "GenuineIntel-6-AD,V1,/new/events/new.json,core,,,\r\n"
                  "GenuineIntel-6-55-[01234],V1,/old/events/old.json,core,,,\r\n"
                  "GenuineIntel-6-55-[5-9A-F],V1,/new/events/new.json,core,,,\r\n"
                  "GenuineIntel-6-97,V1,/old/events/old.json,hybridcore,0x20,1,Atom\r\n"
                  "GenuineIntel-6-97,V1,/new/events/new.json,hybridcore,0x40,1,Core\r\n");
    write_table("intel/old/events/old.json",
                "[{'EventName': 'TEA.CUPS', 'EventCode': '0x91', 'UMask': '0x01'}]");
    write_table(
        "intel/new/events/new.json",
        "\xef\xbb\xbf{'Header': {}, 'Events': ["
        "{'EventName': 'TEA.CUPS', 'EventCode': '0x92', 'UMask': '0x02', 'Counter': '1,2', "
        "'MSRIndex': '0x00', 'BriefDescription': 'Cups \\u001b drunk'},"
        "{'EventName': 'TEA.BREAKS', 'EventCode': '0x92', 'UMask': '0x02', 'CounterMask': '10', "
        "'Invert': '1', 'EdgeDetect': '1'},"
        "{'EventName': 'TEA.WIDE', 'EventCode': '0x92', 'UMask': '0x02', 'UMaskExt': '0x01'},"
        "{'EventName': 'TEA.IMPORTED', 'EventCode': '0x93, 0x94', 'MSRIndex': '0x1a6,0x1a7'},"
        "{'EventName': 'INST_RETIRED.ANY', 'EventCode': '0x00', 'UMask': '0x01', 'Counter': 'Fixed "
        "counter 0'}]}");
}

static void intels_layout(void **state G_GNUC_UNUSED)
{
    struct xen_xcmiss_info pmu = GRANITE_RAPIDS, cascade_lake = intel_cpu(0x55, 4);
    struct event event;

    write_intels();
    vendor_tables_path = NULL;
    expect_refusal(pmu, "tea.cups", EXIT_USAGE, "--vendor-tables");
    vendor_tables_path = "intel";
    expect_codes(pmu, "tea.cups,TEA:CUPS:u,tea.breaks,tea.cups:c=2,inst_retired.any",
                 "r0292 r0292:u ra840292 r2000292 r00c0");
    assert_int_equal(event_resolve("tea.cups", &pmu, &event), 0);
    assert_int_equal(event.counters, 0x6);
    expect_refusal(pmu, "tea.imported", EXIT_FAILURE, "second control register");
    expect_refusal(pmu, "tea.wide", EXIT_FAILURE, "bits 0x10000000000");
    expect_refusal(pmu, "tea.cusp", EXIT_USAGE, "did you mean 'TEA.CUPS'");
    expect_refusal(pmu, "coffee.cups", EXIT_USAGE, "the tables have no such event");

    g_autoptr(GArray) entries = catalogue_of(&pmu, "tea.c");

    assert_int_equal(entries->len, 1);
    assert_string_equal(g_array_index(entries, struct catalogue_entry, 0).meaning,
                        "Cups \\x1b drunk");

    expect_codes(cascade_lake, "tea.cups,L1D:REPLACEMENT", "r0191 r0151");
    cascade_lake.stepping = 7;
    expect_codes(cascade_lake, "tea.cups", "r0292");
    expect_codes(hybrid_cpu(0x97), "tea.cups,tea.breaks", "r0292/r0191 -");
    expect_refusal(amd_cpu(0x1a, 2), "cycles", EXIT_FAILURE, "no table for Zen 5");
}

static void a_table_comes_before_libpfm4(void **state G_GNUC_UNUSED)
{
    write_table("one.json",
                "[{'EventName': 'L1D.HWPF_MISS', 'EventCode': '0x95', 'UMask': '0x05'}]");
    vendor_tables_path = "one.json";
    expect_codes(intel_cpu(0x8f, 8), "l1d.hwpf_miss", "r0595");
}

static void perfs_layout(void **state G_GNUC_UNUSED)
{
    scratch_write("x86/mapfile.csv", "Family-model,Version,Filename,EventType\n"
                                     "GenuineIntel-6-(97|9A),v1,both,core\n"
                                     "AuthenticAMD-26-[[:xdigit:]]+,v1,zen,core\n");
    write_table("x86/zen/a.json",
                "[{'EventName': 'tea.leaves', 'EventCode': '0x1a5', 'UMask': '0x48'},"
                "{'EventName': 'tea.pots', 'EventCode': '0x04', 'Unit': 'L3PMC'}]");
    write_table("x86/zen/b.json", "[{'MetricName': 'tea_rate', 'MetricExpr': 'tea.leaves / 2'}]");
    write_table("x86/zen/groups.json", "{'Tea': 'a group of formulas'}");
    write_table("x86/both/a.json",
                "[{'EventName': 'TEA.CUPS', 'EventCode': '0x91', 'Unit': 'cpu_atom'},"
                "{'EventName': 'TEA.CUPS', 'EventCode': '0x99', 'Unit': 'cpu_lowpower'},"
                "{'EventName': 'TEA.CUPS', 'EventCode': '0x92', 'Unit': 'cpu_core'}]");
    vendor_tables_path = "x86";
    expect_codes(hybrid_cpu(0x9a), "tea.cups", "r0092/r0091");
    expect_codes(amd_cpu(0x1a, 2), "TEA.LEAVES", "r1000048a5");
    expect_refusal(amd_cpu(0x1a, 2), "tea.pots", EXIT_FAILURE, "outside the cores");
    expect_refusal(amd_cpu(0x1a, 2), "tea_rate", EXIT_FAILURE, "formulas");
    vendor_tables_path = "x86/zen/";
    expect_codes(amd_cpu(0x1a, 2), "tea.leaves", "r1000048a5");
}

static void expect_bad_table(const char *path, const char *words)
{
    vendor_tables_path = path;
    expect_refusal(GRANITE_RAPIDS, "cycles", EXIT_FAILURE, words);
}

static void another_cpus_table_or_a_broken_one_is_refused(void **state G_GNUC_UNUSED)
{
    write_intels();
    write_table(
        "older.json",
        "[{'EventName': 'ITLB_MISSES.WALK_COMPLETED', 'EventCode': '0x85', 'UMask': '0x0e'}]");
    write_table("amd.json", "[{'EventName': 'ex_ret_instr', 'EventCode': '0xc0'}]");
    write_table("word.json", "[{'EventName': 'TEA', 'EventCode': 'hot'}]");
    write_table("large.json", "[{'EventName': 'TEA', 'EventCode': '0x1000'}]");
    write_table("empty.json", "[]");
    scratch_write("page.json", "\n<!DOCTYPE html>");
    expect_bad_table("intel/old/events/old.json", "is not for these cores of Granite Rapids");
    expect_bad_table("older.json", "not for Granite Rapids");
    expect_bad_table("amd.json", "not for Granite Rapids");
    expect_bad_table("word.json", "word.json: TEA: its EventCode is not a number");
    expect_bad_table("large.json", "too large");
    expect_bad_table("empty.json", "holds no table");
    expect_bad_table("page.json", "page.json:2:");
    expect_bad_table("absent", "cannot read absent");
    expect_bad_table("/dev/null", "is not a table of events");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(intels_layout, scratch_enter, scratch_leave),
        cmocka_unit_test_setup_teardown(a_table_comes_before_libpfm4, scratch_enter, scratch_leave),
        cmocka_unit_test_setup_teardown(perfs_layout, scratch_enter, scratch_leave),
        cmocka_unit_test_setup_teardown(another_cpus_table_or_a_broken_one_is_refused,
                                        scratch_enter, scratch_leave),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
