/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/tables.h"

#include <string.h>
#include <sys/stat.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/json.h"
#include "base/options.h"
#include "base/text.h"
#include "events/constraints.h"
#include "events/mapfile.h"
#include "events/names.h"
#include "events/spelling.h"

#define DEFAULT_TABLES "/etc/xcmiss/vendor-tables"

/* The largest that Intel publishes has under 3 MiB. */
enum {
    LARGEST_FILE_MIB = 32
};

struct reader {
    const struct xen_xcmiss_info *pmu;
    enum core core;
    bool atom;
    GTree *events;
};

/* The tables hold numbers as text, some as lists: "0xB7, 0xBB". Gives the first, or 0 for none. */
static int number_at(const json_t *entry, const char *key, uint64_t *value)
{
    const char *text = text_at(entry, key);
    char *end = "";

    *value = integer_at(entry, key);
    if (text)
        *value = g_ascii_strtoull(text, &end, strpbrk(text, "xX") ? 16 : 10);
    if (*end && *end != ',' && *end != ' ')
        return fail("its %s is not a number", key);
    return 0;
}

static int read_code(const json_t *entry, uint64_t *code)
{
    static const struct {
        const char *key;
        uint64_t field;
    } fields[] = {
        {"EventCode", SELECT_EVENT},
        {"UMask", SELECT_UMASK},
        {"UMaskExt", SELECT_UMASK & ~0xff00},
        {"EdgeDetect", SELECT_EDGE},
        {"Invert", SELECT_INVERT},
        {"AnyThread", SELECT_ANY_THREAD},
        {"CounterMask", SELECT_CMASK},
        {"Equal", SELECT_EQUAL},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        uint64_t value;

        if (number_at(entry, fields[i].key, &value) < 0)
            return -1;
        if (value && !select_set_field(code, fields[i].field, value))
            return fail("its %s is too large", fields[i].key);
    }
    return 0;
}

/* "0,1,2,3". The longer list, for SMT off, names counters that are there only then. */
static uint64_t read_counters(const json_t *entry)
{
    g_auto(GStrv) numbers = g_strsplit(text_at(entry, "CounterHTOff") ?: text_at(entry, "Counter") ?: "", ",", -1);
    uint64_t counters = 0, counter;

    for (char **number = numbers; *number; number++)
        if (g_ascii_string_to_unsigned(g_strstrip(*number), 10, 0, XEN_XCMISS_FIXED_BASE - 1,
                                       &counter, NULL))
            counters |= UINT64_C(1) << counter;
    return counters ? counters | ~GENERAL_COUNTERS : UINT64_MAX;
}

/* A table without its map may be another CPU's, whose codes would silently count other events. */
static int check_against_ours(const struct reader *reader, const struct vendor_event *event)
{
    struct vendor_event ours;
    bool on_fixed_counter = !(event->code & SELECT_EVENT);
    bool differs = names_find(reader->core, event->name, &ours) && ours.code != event->code &&
                   !on_fixed_counter;

    if (differs || names_find(reader->core & ANY_AMD ? ANY_INTEL : ANY_AMD, event->name, &ours))
        return fail("its entry shows that the table is not for %s. Give --vendor-tables the folder "
                    "that holds mapfile.csv, so that xcmiss can choose the right table",
                    cpu_model_name(reader->pmu));
    return 0;
}

static int read_event(const struct reader *reader, const json_t *entry, struct vendor_event *event)
{
    uint64_t second_register;

    if (read_code(entry, &event->code) < 0)
        return -1;
    if (number_at(entry, "MSRIndex", &second_register) < 0)
        return -1;
    if (second_register)
        event->refusal = needs_second_register;
    event->counters = read_counters(entry);
    return check_against_ours(reader, event);
}

static int add_entry(const struct reader *reader, const json_t *entry)
{
    const char *unit = text_at(entry, "Unit") ?: "cpu", *formula = text_at(entry, "MetricExpr");
    const char *name = text_at(entry, formula ? "MetricName" : "EventName");
    bool of_cores = g_str_has_prefix(unit, "cpu");

    if (!name || (of_cores && unit[3] && strcmp(unit, reader->atom ? "cpu_atom" : "cpu_core") != 0))
        return 0;

    struct vendor_event event = {
        .name = vendor_keep(text_printable(name)),
        .description = vendor_keep(text_printable(text_at(entry, "BriefDescription") ?: "")),
        .source = "table",
    };

    if (formula)
        event.refusal =
            "it is one of perf's formulas, not an event: name the events that it is made of";
    else if (!of_cores)
        event.refusal = belongs_to_no_core;
    else if (!json_object_get(entry, "EventCode") && !json_object_get(entry, "UMask"))
        event.refusal = "its table gives it no code";
    else if (read_event(reader, entry, &event) < 0)
        return fail("%s: %s", name, failure_message());
    vendor_tree_add(reader->events, &event);
    return 0;
}

/* perf's files are arrays. Intel's hold one, and perf has some objects that are not tables. */
static int read_table(const struct reader *reader, const char *path)
{
    struct stat status;
    json_error_t error;

    if (stat(path, &status) < 0)
        return fail_on_file("read", path);
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE_MIB << 20)
        return fail("%s is not a table of events, which is a regular file of at most %d MiB", path,
                    LARGEST_FILE_MIB);

    g_autofree char *text = NULL;

    if (file_read(path, &text, NULL) < 0)
        return -1;

    json_auto_t *table =
        json_loads(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), 0, &error);
    const json_t *entries = json_object_get(table, "Events") ?: table;

    if (!table)
        return fail("%s:%d: %s. Give a JSON table of Intel's or perf's, as they publish it", path,
                    error.line, error.text);
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (add_entry(reader, json_array_get(entries, i)) < 0)
            return fail("%s: %s", path, failure_message());
    return 0;
}

static GTree *read_tables(const char *path, const struct xen_xcmiss_info *pmu, unsigned type)
{
    g_autoptr(GTree) events = vendor_tree_new();
    enum core core = cpu_model_of(pmu).types[type].core;
    struct reader reader = {pmu, core, type == XEN_XCMISS_CORE_ATOM || core & ANY_ATOM, events};

    if (!vendor_tables_path && !g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&events);

    g_autoptr(GPtrArray) files = mapfile_choose(path, pmu, reader.atom);

    if (!files)
        return NULL;
    for (guint i = 0; i < files->len; i++)
        if (read_table(&reader, files->pdata[i]) < 0)
            return NULL;
    if (g_tree_nnodes(events))
        return g_steal_pointer(&events);
    fail("%s holds no table of events: give Intel's perfmon folder, or "
         "tools/perf/pmu-events/arch/x86 of Linux's source",
         path);
    return NULL;
}

GTree *tables_of(const struct xen_xcmiss_info *pmu, unsigned type)
{
    static struct {
        const char *key;
        GTree *events;
    } kept[XEN_XCMISS_CORE_TYPES];
    const char *path = vendor_tables_path ?: DEFAULT_TABLES;
    const char *key =
        text_keep(g_strdup_printf("%u-%u-%u %s", pmu->family, pmu->model, pmu->stepping, path));

    if (kept[type].key != key || !kept[type].events) {
        g_clear_pointer(&kept[type].events, g_tree_unref);
        kept[type].events = read_tables(path, pmu, type);
        kept[type].key = key;
    }
    return kept[type].events;
}
