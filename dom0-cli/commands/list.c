/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xcmiss list: the events of this CPU, and its free counters. */
#include <stdlib.h>

#include "base/array.h"
#include "base/fail.h"
#include "base/json.h"
#include "base/options.h"
#include "commands/commands.h"
#include "events/catalogue.h"
#include "events/counters.h"
#include "events/local.h"
#include "events/models.h"
#include "events/resolve.h"
#include "render/table.h"
#include "render/wrap.h"
#include "session/probe.h"

/* NULL while they are not known. */
static const char *free_counters_for(const struct probe *probe, const struct event *event)
{
    return !probe->obstacle ? counters_text(event->counters & counters_free(&probe->pmu)) : NULL;
}

static void print_entry(const struct probe *probe, const struct catalogue_entry *entry)
{
    g_autofree char *names = g_strjoin(", ", entry->name, entry->aliases, NULL);

    if (entry->refusal) {
        g_autofree char *refusal = g_strconcat("Not available: ", entry->refusal, NULL);

        puts(names);
        write_wrapped(stdout, "", 4, refusal);
        return;
    }

    const char *counters = free_counters_for(probe, &entry->event);

    printf("%-45s %-*s%s\n", names, counters ? 19 : 0, event_raw_name(&entry->event),
           counters ? counters : "");
    write_wrapped(stdout, "", 4, entry->meaning);
}

static void print_text(const struct probe *probe, const GArray *entries, bool complete)
{
    g_autofree char *running = probe_running_events(probe);
    g_autofree char *cpu =
        g_strdup_printf("%s: %s%s", cpu_brand(&probe->pmu), cpu_model_name(&probe->pmu),
                        probe->patched ? "" : ", going by CPUID");

    write_wrapped(stdout, "CPU:", 10, cpu);
    if (!probe->obstacle)
        write_wrapped(stdout, "Counters:", 10, counters_summary(&probe->pmu));
    if (running)
        write_wrapped(stdout, "Counting:", 10, running);
    printf("\n%-45s %s\n", "EVENT", !probe->obstacle ? "CODE               FREE COUNTERS" : "CODE");
    array_foreach (const struct catalogue_entry, entry, entries)
        print_entry(probe, entry);
    if (complete)
        puts("\n"
             "Add :u to an event to count only user mode, which includes a PV guest's kernel.\n"
             "Add :k to count only Xen and the kernels of HVM and PVH guests. Raw codes work\n"
             "too. \"xcmiss list '*'\" also lists the CPU vendor's own names, and\n"
             "--vendor-tables adds more of them.");
}

static struct table *table_of(const struct probe *probe, const GArray *entries)
{
    static const char *const keys[] = {"name",     "aliases", "source", "code",
                                       "counters", "meaning", "refusal"};
    struct table *table = table_new();

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        table_column(table, keys[i], NULL, ALIGN_LEFT);
    array_foreach (const struct catalogue_entry, entry, entries) {
        table_text(table, entry->name);
        table_text(table, entry->aliases);
        table_text(table, entry->source);
        table_text(table, entry->refusal ? NULL : event_raw_name(&entry->event));
        table_text(table, entry->refusal ? NULL : free_counters_for(probe, &entry->event));
        table_text(table, entry->meaning);
        table_text(table, entry->refusal);
    }
    return table;
}

static void print_json(const struct probe *probe, const struct table *table)
{
    g_autofree char *running = probe_running_events(probe);

    write_json(stdout,
               json_pack("{sis{ssssss}ss?ss?so}", "schema", 1, "cpu", "brand",
                         cpu_brand(&probe->pmu), "name", cpu_model_name(&probe->pmu), "source",
                         probe->patched ? "xen" : "cpuid", "free_counters",
                         !probe->obstacle ? counters_text(counters_free(&probe->pmu)) : NULL,
                         "counting", running, "events", table_json(table)));
}

int command_list(int argc, char **argv)
{
    enum format format = FORMAT_TEXT;
    struct command_line line = {
        .synopsis = "[OPTION...] [PATTERN]",
        .description =
            "List the events that -e takes, what each counts on this CPU, and which counters\n"
            "are free. Without PATTERN, it lists the portable events, whose names are the\n"
            "same on every CPU. PATTERN is a part of a name or a shell pattern, and searches\n"
            "the CPU vendor's own names too.\n\n"
            "Examples:\n"
            "  xcmiss list       # the portable events\n"
            "  xcmiss list tlb   # every event with 'tlb' in its name\n"
            "  xcmiss list --vendor-tables ~/perfmon l2_rqsts",
        .options = (const struct option_spec[]){{"format", 0, OPTION_FORMAT, &format,
                                                 "text|json|csv", "output format (default: text)"},
                                                VENDOR_TABLES_OPTION,
                                                {0}},
        .max_operands = 1,
    };
    struct probe probe;

    if (options_parse(&line, argc, argv))
        return -1;
    probe_open(&probe);
    probe_close(&probe);

    struct xen_xcmiss_info pmu = probe_pmu(&probe);
    const char *pattern = line.operand_count ? line.operands[0] : NULL;
    g_autoptr(GArray) entries = catalogue_of(&pmu, pattern);

    if (!entries)
        return -1;

    g_autoptr(Table) table = table_of(&probe, entries);

    if (!entries->len)
        return fail("no event of %s matches '%s': \"xcmiss list '*'\" shows them all",
                    cpu_model_name(&probe.pmu), pattern);
    if (probe.obstacle)
        notice("nothing can be counted yet ('xcmiss doctor' says why), so this list does not show "
               "which counters are free");
    if (format == FORMAT_TEXT)
        print_text(&probe, entries, !pattern);
    else if (format == FORMAT_JSON)
        print_json(&probe, table);
    else
        table_write(table, format, stdout);
    return EXIT_SUCCESS;
}
