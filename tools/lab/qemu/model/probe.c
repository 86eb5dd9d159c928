/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The probe: what Xen's code executes and touches, instruction by instruction. Each CPU keeps its
 * own notes. Starting and stopping happen while all CPUs stand between two blocks.
 */
#include "qemu/osdep.h"

#include "model.h"

#include "exec/helper-proto.h"
#include "qemu/xxhash.h"

#include "request.h"

#define TRACE_LENGTH 65536

/* How often the instruction at `pc` used `what`: a line, an MSR, or nothing but itself. */
typedef struct Use {
    uint64_t pc, what;
    uint64_t reads, writes;
} Use;

typedef enum Table {
    EXECUTIONS,
    LINES,
    MSRS,
    TABLES
} Table;

typedef struct Access {
    uint64_t pc, address;
    uint8_t bytes;
    bool store;
} Access;

typedef struct Probe {
    uint64_t pc;
    GHashTable *tables[TABLES];
    uint64_t accesses;
    Access trace[TRACE_LENGTH]; /* a ring */
} Probe;

static bool probe_is_on;
static OwnerTally owners_at_start[OWNERS];

static guint hash_use(gconstpointer key)
{
    const Use *use = key;

    return qemu_xxhash4(use->pc, use->what);
}

static gint compare_uses(gconstpointer first, gconstpointer second)
{
    const Use *a = first, *b = second;

    if (a->pc != b->pc)
        return a->pc < b->pc ? -1 : 1;
    return (a->what > b->what) - (a->what < b->what);
}

static gboolean same_use(gconstpointer first, gconstpointer second)
{
    return compare_uses(first, second) == 0;
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(hash_use, same_use, g_free, NULL);
}

static Probe *new_probe(void)
{
    Probe *probe = g_new0(Probe, 1);

    for (unsigned i = 0; i < TABLES; i++)
        probe->tables[i] = new_table();
    return probe;
}

static void add_use(GHashTable *table, const Use *use)
{
    Use *sum = g_hash_table_lookup(table, use);

    if (sum) {
        sum->reads += use->reads;
        sum->writes += use->writes;
    } else {
        g_hash_table_add(table, g_memdup2(use, sizeof(*use)));
    }
}

static bool probing_xen(const LabCpu *cpu)
{
    return cpu->probe && cpu->owner == &cpu->owners[OWNER_XEN];
}

static void note(Probe *probe, Table table, uint64_t what, bool write)
{
    add_use(probe->tables[table], &(Use){probe->pc, what, !write, write});
}

void helper_lab_probe_instruction(CPUX86State *env, uint32_t offset)
{
    LabCpu *cpu = env->lab;

    if (probing_xen(cpu)) {
        cpu->probe->pc = cpu->block_pc + offset;
        note(cpu->probe, EXECUTIONS, 0, false);
    }
}

void probe_note_access(LabCpu *cpu, uint64_t address, unsigned bytes, bool store)
{
    Probe *probe = cpu->probe;

    if (!probing_xen(cpu))
        return;
    probe->trace[probe->accesses++ % TRACE_LENGTH] = (Access){probe->pc, address, bytes, store};
    note(probe, LINES, ROUND_DOWN(address, LINE_BYTES), store);
    if (address % LINE_BYTES + bytes > LINE_BYTES)
        note(probe, LINES, ROUND_UP(address, LINE_BYTES), store);
}

void probe_note_msr(LabCpu *cpu, uint32_t msr, bool write)
{
    if (probing_xen(cpu))
        note(cpu->probe, MSRS, msr, write);
}

static void merge_use(gpointer use, gpointer value G_GNUC_UNUSED, gpointer table)
{
    add_use(table, use);
}

static void write_table(const char *stem, const char *suffix, Table table)
{
    g_autoptr(GHashTable) merged = new_table();
    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GList) uses = NULL;
    CPUState *state;

    CPU_FOREACH (state) {
        g_hash_table_foreach(lab_cpu(state)->probe->tables[table], merge_use, merged);
    }
    uses = g_list_sort(g_hash_table_get_keys(merged), compare_uses);
    for (const GList *item = uses; item; item = item->next) {
        const Use *use = item->data;

        if (table == EXECUTIONS)
            g_string_append_printf(text, "%" PRIx64 " %" PRIu64 "\n", use->pc, use->reads);
        else
            g_string_append_printf(text, "%" PRIx64 " %" PRIx64 " %" PRIu64 " %" PRIu64 "\n",
                                   use->pc, use->what, use->reads, use->writes);
    }
    report_write_file(stem, suffix, text);
}

static void write_trace(const char *stem)
{
    g_autoptr(GString) text = g_string_new("");
    CPUState *state;

    CPU_FOREACH (state) {
        const Probe *probe = lab_cpu(state)->probe;

        for (uint64_t i = probe->accesses - MIN(probe->accesses, TRACE_LENGTH); i < probe->accesses;
             i++) {
            const Access *access = &probe->trace[i % TRACE_LENGTH];

            g_string_append_printf(text, "%d %" PRIx64 " %" PRIx64 " %u %c\n", state->cpu_index,
                                   access->pc, access->address, access->bytes,
                                   access->store ? 'w' : 'r');
        }
    }
    report_write_file(stem, "trace", text);
}

static void write_totals(const char *stem)
{
    g_autoptr(GString) text = g_string_new("");
    OwnerTally owners[OWNERS];

    report_sum_owners(owners);
    for (unsigned i = 0; i < OWNERS; i++) {
        owners[i].instructions -= owners_at_start[i].instructions;
        owners[i].data_misses -= owners_at_start[i].data_misses;
        owners[i].code_misses -= owners_at_start[i].code_misses;
        owners[i].prefetch_misses -= owners_at_start[i].prefetch_misses;
    }
    report_print_owners(text, owners);
    report_write_file(stem, "totals", text);
}

static void start(CPUState *caller G_GNUC_UNUSED, run_on_cpu_data unused G_GNUC_UNUSED)
{
    CPUState *state;

    report_sum_owners(owners_at_start);
    CPU_FOREACH (state) {
        LabCpu *cpu = lab_cpu(state);

        cpu->probe = cpu->probe ?: new_probe();
        lab_choose_code(cpu);
    }
}

static void stop(CPUState *caller G_GNUC_UNUSED, run_on_cpu_data data)
{
    g_autofree char *stem = data.host_ptr;
    CPUState *state;

    /* A start asked for on another CPU may not have had its turn. */
    if (!lab_cpu(first_cpu)->probe)
        return;
    write_totals(stem);
    write_table(stem, "executions", EXECUTIONS);
    write_table(stem, "lines", LINES);
    write_table(stem, "msrs", MSRS);
    write_trace(stem);
    CPU_FOREACH (state) {
        LabCpu *cpu = lab_cpu(state);

        for (unsigned i = 0; i < TABLES; i++)
            g_hash_table_unref(cpu->probe->tables[i]);
        g_clear_pointer(&cpu->probe, g_free);
        lab_choose_code(cpu);
    }
}

int probe_start(CPUState *caller)
{
    if (qatomic_xchg(&probe_is_on, true))
        return REQUEST_PROBE_IS_ON;
    async_safe_run_on_cpu(caller, start, RUN_ON_CPU_NULL);
    return 0;
}

int probe_stop(CPUState *caller, const char *stem)
{
    if (!qatomic_xchg(&probe_is_on, false))
        return REQUEST_PROBE_IS_OFF;
    async_safe_run_on_cpu(caller, stop, RUN_ON_CPU_HOST_PTR(g_strdup(stem)));
    return 0;
}
