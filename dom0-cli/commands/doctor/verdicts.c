/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test's readings as findings, and as figures. */
#include <string.h>

#include "base/fail.h"
#include "base/json.h"
#include "commands/doctor/checks.h"
#include "events/models.h"
#include "events/resolve.h"
#include "render/table.h"

static const char check[] = "self-test";
static const char *const kind_keys[] = {[CHASE_MEMORY] = "memory", [CHASE_CACHED] = "cached"};

static json_t *figures_of(const struct meter *meter, const struct selftest *test)
{
    json_t *readings = json_array();

    for (guint i = 0; i < test->readings->len; i++) {
        const struct reading *reading = &g_array_index(test->readings, struct reading, i);
        uint64_t select[XEN_XCMISS_CORE_TYPES] = {reading->select};
        json_t *entry = json_pack("{sssssssb}", "event", reading->event, "cores",
                                  core_type_name(&meter->pmu, reading->core_type), "code",
                                  event_raw_name(select), "ok", reading_in_bounds(reading));

        for (unsigned kind = 0; kind < CHASE_KINDS; kind++)
            json_object_set_new(entry, kind_keys[kind],
                                json_pack("{sfsfsf}", "per_step", reading->counts[kind], "low",
                                          reading->bounds[kind].low, "high",
                                          reading->bounds[kind].high));
        json_array_append_new(readings, entry);
    }
    return json_pack("{sssIso}", "counted_with", meter->name, "steps", (json_int_t)test->steps,
                     "readings", readings);
}

static void judge_core_type(json_t *findings, const struct meter *meter,
                            const struct selftest *test, unsigned type)
{
    const char *cores = core_type_name(&meter->pmu, type);
    g_autoptr(GString) wrong = g_string_new(NULL);
    unsigned count = 0, still = 0;

    for (guint i = 0; i < test->readings->len; i++) {
        const struct reading *reading = &g_array_index(test->readings, struct reading, i);
        bool zero = !reading->counts[CHASE_MEMORY] && !reading->counts[CHASE_CACHED];

        if (reading->core_type != type)
            continue;
        count++;
        still += zero;
        if (!reading_in_bounds(reading))
            g_string_append_printf(wrong, "%s%s%s", wrong->len ? ", " : "", reading->event,
                                   zero ? " (reads zero)" : "");
    }
    if (count && still == count)
        finding(findings, check, VERDICT_FAILED,
                "a hypervisor above this machine may be faking the PMU: have it expose the real "
                "one, or use a physical host",
                "the PMU is advertised, but every counter reads zero on the %s", cores);
    else if (wrong->len)
        finding(findings, check, VERDICT_FAILED,
                "do not rely on these events. If it happens again while dom0 is quiet, report it "
                "with the output of 'xcmiss doctor --format json'",
                "out of bounds on the %s: %s", cores, wrong->str);
    else if (count)
        finding(findings, check, VERDICT_OK, NULL, "%u %s within bounds on the %s, through %s",
                count, count == 1 ? "event is" : "events are", cores, meter->name);
    if (test->not_reached[type])
        finding(findings, check, VERDICT_SKIPPED,
                "run doctor where it can use such a core: 'xl cpupool-list -c' shows the pools",
                "not run on the %s: %s", cores, test->not_reached[type]);
}

static int compare_core_types(gconstpointer a, gconstpointer b)
{
    return (int)((const struct reading *)a)->core_type -
           (int)((const struct reading *)b)->core_type;
}

json_t *check_meter(json_t *findings, struct meter *meter)
{
    struct selftest test;

    if (selftest_run(meter, &test))
        finding(findings, check, VERDICT_FAILED,
                "run doctor again; if this stays, look in 'xl dmesg', and report it with the "
                "output of 'xcmiss doctor --format json'",
                "it could not finish: %s", failure_message());
    else if (!test.readings->len && !test.not_counted->len && !test.not_reached[0])
        finding(findings, check, VERDICT_SKIPPED, NULL, "no portable event can be counted here");
    for (unsigned type = 0; type < cpu_model_of(&meter->pmu).type_count; type++)
        judge_core_type(findings, meter, &test, type);
    if (test.not_counted->len) {
        g_ptr_array_add(test.not_counted, NULL);

        g_autofree char *names = g_strjoinv(", ", (char **)test.not_counted->pdata);

        finding(findings, check, VERDICT_SKIPPED, "run doctor when nothing else is counting",
                "the running session leaves no room for %s", names);
    }
    g_array_sort(test.readings, compare_core_types);

    json_t *figures = figures_of(meter, &test);

    selftest_free(&test);
    return figures;
}

json_t *check_selftest(json_t *findings, const struct machine *machine)
{
    g_autofree struct meter *meter = NULL;

    if (!machine->obstacle)
        meter = xen_meter_new(machine->hypervisor, &machine->pmu);
    else if (machine->obstacle == OBSTACLE_NOT_XEN)
        meter = perf_meter_new(&machine->pmu);
    else
        fail("until Xen can count");
    if (meter)
        return check_meter(findings, meter);
    finding(findings, check, VERDICT_SKIPPED, NULL, "%s", failure_message());
    return NULL;
}

static void add_reading(struct table *table, json_t *reading)
{
    const char *cores = text_at(reading, "cores");

    table_textf(table, "%s%s", text_at(reading, "event"),
                *cores == 'P'   ? " (P)"
                : *cores == 'E' ? " (E)"
                                : "");
    table_text(table, text_at(reading, "code"));
    for (unsigned kind = 0; kind < CHASE_KINDS; kind++) {
        double count = 0, low = 0, high = 0;

        json_unpack(json_object_get(reading, kind_keys[kind]), "{sFsFsF}", "per_step", &count,
                    "low", &low, "high", &high);
        table_real(table, count, 3);
        table_textf(table, "%g-%g%s", low, high, count < low || count > high ? " !" : "");
    }
}

void selftest_print(const json_t *figures, FILE *out)
{
    json_t *readings = json_object_get(figures, "readings");
    g_autoptr(Table) table = table_new();

    if (!json_array_size(readings))
        return;
    table_column(table, NULL, "EVENT", ALIGN_LEFT);
    table_column(table, NULL, "CODE", ALIGN_LEFT);
    table_column(table, NULL, "FROM MEMORY", ALIGN_RIGHT);
    table_column(table, NULL, "BOUNDS", ALIGN_LEFT);
    table_column(table, NULL, "FROM L1", ALIGN_RIGHT);
    table_column(table, NULL, "BOUNDS", ALIGN_LEFT);
    for (size_t i = 0; i < json_array_size(readings); i++)
        add_reading(table, json_array_get(readings, i));
    fputs("\nSelf-test, counts per step of a pointer chase:\n", out);
    table_write(table, FORMAT_TEXT, out);
}
