/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test's readings, as JSON and as a table. */
#include "base/array.h"
#include "commands/doctor/selftest.h"
#include "events/models.h"
#include "render/table.h"

json_t *selftest_json(const struct selftest *test)
{
    static const char *const keys[] = {[CHASE_MEMORY] = "memory", [CHASE_CACHED] = "cached"};

    if (!test->readings)
        return NULL;

    json_t *readings = json_array();

    array_foreach (const struct reading, reading, test->readings) {
        json_t *entry = json_pack("{sssssssb}", "event", reading->event, "cores",
                                  core_type_name(&test->pmu, reading->core_type), "code",
                                  reading->code, "ok", reading_in_bounds(reading));

        for (unsigned kind = 0; kind < CHASE_KINDS; kind++)
            json_object_set_new(entry, keys[kind],
                                json_pack("{sfsfsf}", "per_step", reading->counts[kind], "low",
                                          reading->bounds[kind].low, "high",
                                          reading->bounds[kind].high));
        json_array_append_new(readings, entry);
    }
    return json_pack("{sssIso}", "counted_with", test->counted_with, "steps",
                     (json_int_t)test->steps, "readings", readings);
}

void selftest_print(const struct selftest *test, FILE *out)
{
    static const char *const headings[] = {
        [CHASE_MEMORY] = "FROM MEMORY", [CHASE_CACHED] = "FROM L1"};
    static const char *const suffixes[] = {
        [XEN_XCMISS_CORE_MAIN] = " (P)", [XEN_XCMISS_CORE_ATOM] = " (E)"};
    bool hybrid = test->pmu.flags & XEN_XCMISS_INFO_HYBRID;
    g_autoptr(Table) table = table_new();

    if (!array_length(test->readings))
        return;
    table_column(table, NULL, "EVENT", ALIGN_LEFT);
    table_column(table, NULL, "CODE", ALIGN_LEFT);
    for (unsigned kind = 0; kind < CHASE_KINDS; kind++) {
        table_column(table, NULL, headings[kind], ALIGN_RIGHT);
        table_column(table, NULL, "BOUNDS", ALIGN_LEFT);
    }
    array_foreach (const struct reading, reading, test->readings) {
        table_textf(table, "%s%s", reading->event, hybrid ? suffixes[reading->core_type] : "");
        table_text(table, reading->code);
        for (unsigned kind = 0; kind < CHASE_KINDS; kind++) {
            struct bounds bounds = reading->bounds[kind];

            table_real(table, reading->counts[kind], 3);
            table_textf(table, "%g-%g%s", bounds.low, bounds.high,
                        bounds_excess(bounds, reading->counts[kind]) > 0 ? " !" : "");
        }
    }
    fputs("\nSelf-test, counts per step of a pointer chase:\n", out);
    table_write(table, FORMAT_TEXT, out);
}
