/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test's readings, as JSON and as a table. */
#include "base/array.h"
#include "commands/doctor/selftest.h"
#include "events/models.h"
#include "render/table.h"

static json_t *reading_json(const struct selftest *test, const struct reading *reading)
{
    static const char *const keys[] = {
        [CHASE_MEMORY] = "memory", [CHASE_CACHED] = "cached", [CHASE_STREAM] = "stream"};
    bool ok = true;

    for (unsigned kind = 0; kind < CHASE_KINDS; kind++)
        ok &= reading_in_bounds(reading, kind);

    json_t *entry =
        json_pack("{sssssssb}", "event", reading->event, "cores",
                  core_type_name(&test->pmu, reading->core_type), "code", reading->code, "ok", ok);

    for (unsigned kind = 0; kind < CHASE_KINDS; kind++) {
        struct bounds bounds = reading->bounds[kind];

        if (bounds.high)
            json_object_set_new(entry, keys[kind],
                                json_pack("{sfsfsf}", "per_step", reading->counts[kind], "low",
                                          bounds.low, "high", bounds.high));
    }
    return entry;
}

json_t *selftest_json(const struct selftest *test)
{
    if (!test->readings)
        return NULL;

    json_t *readings = json_array();

    array_foreach (const struct reading, reading, test->readings)
        json_array_append_new(readings, reading_json(test, reading));
    return json_pack("{sssIso}", "counted_with", test->counted_with, "steps",
                     (json_int_t)test->steps, "readings", readings);
}

static void print_table(const struct selftest *test, const char *title, enum chase_kind first,
                        enum chase_kind last, FILE *out)
{
    static const char *const headings[] = {
        [CHASE_MEMORY] = "FROM MEMORY", [CHASE_CACHED] = "FROM L1", [CHASE_STREAM] = "FROM MEMORY"};
    static const char *const suffixes[] = {
        [XEN_XCMISS_CORE_MAIN] = " (P)", [XEN_XCMISS_CORE_ATOM] = " (E)"};
    bool hybrid = test->pmu.flags & XEN_XCMISS_INFO_HYBRID;
    g_autoptr(Table) table = table_new();

    table_column(table, NULL, "EVENT", ALIGN_LEFT);
    table_column(table, NULL, "CODE", ALIGN_LEFT);
    for (unsigned kind = first; kind <= last; kind++) {
        table_column(table, NULL, headings[kind], ALIGN_RIGHT);
        table_column(table, NULL, "BOUNDS", ALIGN_LEFT);
    }
    array_foreach (const struct reading, reading, test->readings) {
        if (!reading->bounds[first].high)
            continue;
        table_textf(table, "%s%s", reading->event, hybrid ? suffixes[reading->core_type] : "");
        table_text(table, reading->code);
        for (unsigned kind = first; kind <= last; kind++) {
            struct bounds bounds = reading->bounds[kind];

            table_real(table, reading->counts[kind], 3);
            table_textf(table, "%g-%g%s", bounds.low, bounds.high,
                        reading_in_bounds(reading, kind) ? "" : " !");
        }
    }
    if (!table_row_count(table))
        return;
    fprintf(out, "\nSelf-test, counts per %s:\n", title);
    table_write(table, FORMAT_TEXT, out);
}

void selftest_print(const struct selftest *test, FILE *out)
{
    print_table(test, "step of a pointer chase", CHASE_MEMORY, CHASE_CACHED, out);
    print_table(test, "line of a stream", CHASE_STREAM, CHASE_STREAM, out);
}
