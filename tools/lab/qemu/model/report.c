/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The model's own counts, for tests: "key value" lines, read by a request or after the run. */
#include "qemu/osdep.h"

#include "model.h"

#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "qemu/error-report.h"
#include "sysemu/sysemu.h"

#include "request.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"

static void G_GNUC_PRINTF(3, 4) print_line(GString *text, uint64_t value, const char *key, ...)
{
    va_list arguments;

    va_start(arguments, key);
    g_string_append_vprintf(text, key, arguments);
    va_end(arguments);
    g_string_append_printf(text, " %" PRIu64 "\n", value);
}

void report_sum_owners(OwnerTally sums[OWNERS])
{
    CPUState *state;

    memset(sums, 0, OWNERS * sizeof(*sums));
    CPU_FOREACH (state) {
        const OwnerTally *owners = lab_cpu(state)->owners;

        for (unsigned i = 0; i < OWNERS; i++) {
            sums[i].instructions += owners[i].instructions;
            sums[i].data_misses += owners[i].data_misses;
            sums[i].code_misses += owners[i].code_misses;
            sums[i].prefetch_misses += owners[i].prefetch_misses;
        }
    }
}

void report_print_owners(GString *text, const OwnerTally owners[OWNERS])
{
    static const char *const names[OWNERS] = {
        [OWNER_XEN] = "xen", [OWNER_HVM] = "hvm", [OWNER_OTHER] = "other"};
    bool with_code = lab_cpu(first_cpu)->core->code_in_llc_misses;

    for (unsigned i = 0; i < OWNERS; i++) {
        g_autofree char *name =
            i < REGIONS ? g_strdup_printf("region.%#" PRIx64, REGION_BASE + i * REGION_BYTES)
                        : g_strdup(names[i]);

        print_line(text, owners[i].instructions, "%s.instructions", name);
        print_line(text, owners[i].data_misses + (with_code ? owners[i].code_misses : 0),
                   "%s.llc-misses", name);
        print_line(text, owners[i].prefetch_misses, "%s.prefetched", name);
    }
}

void report_add_to_event(GHashTable *events, uint64_t event, uint64_t increments)
{
    gpointer key = GSIZE_TO_POINTER(event);
    uint64_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(events, key));

    if (increments)
        g_hash_table_insert(events, key, GSIZE_TO_POINTER(before + increments));
}

typedef struct CounterSums {
    uint64_t enabled, overflows, firmware;
    GHashTable *events;
} CounterSums;

static void merge_event(gpointer event, gpointer increments, gpointer events)
{
    report_add_to_event(events, GPOINTER_TO_SIZE(event), GPOINTER_TO_SIZE(increments));
}

static void print_event(gpointer event, gpointer increments, gpointer text)
{
    print_line(text, GPOINTER_TO_SIZE(increments), "event.r%zx", GPOINTER_TO_SIZE(event));
}

static void print_counters(GString *text, int cpu_index, LabCpu *cpu, CounterSums *sums)
{
    QEMU_LOCK_GUARD(&cpu->lock);
    g_hash_table_foreach(cpu->event_increments, merge_event, sums->events);
    for (unsigned i = 0; i < COUNTERS; i++) {
        const Counter *counter = &cpu->counters[i];
        bool fixed = i >= MAX_GENERAL;
        unsigned number = fixed ? i - MAX_GENERAL : i;
        uint64_t pending = counter_pending(cpu, counter);

        if (number >= (fixed ? cpu->core->fixed : cpu->core->general))
            continue;
        print_line(text, counter->increments + pending, "cpu%d.%s%u", cpu_index,
                   fixed ? "fixed" : "pmc", number);
        sums->overflows += counter->overflows + (counter->value + pending > COUNTER_MASK);
        sums->firmware += counter->firmware;
        if (counter->firmware)
            continue;
        sums->enabled += counter->enabled;
        report_add_to_event(sums->events, counter->event,
                            counter->increments + pending - counter->increments_before_event);
    }
}

static GString *format_report(void)
{
    g_autoptr(GHashTable) events = g_hash_table_new(NULL, NULL);
    CounterSums sums = {.events = events};
    GString *text = g_string_new("");
    OwnerTally owners[OWNERS];
    CPUState *state;

    report_sum_owners(owners);
    report_print_owners(text, owners);
    CPU_FOREACH (state) {
        print_counters(text, state->cpu_index, lab_cpu(state), &sums);
    }
    g_hash_table_foreach(events, print_event, text);
    print_line(text, sums.enabled, "enabled");
    print_line(text, sums.firmware, "firmware");
    print_line(text, sums.overflows, "overflows");
    return text;
}

void report_write_file(const char *stem, const char *suffix, const GString *text)
{
    g_autofree char *path = g_strdup_printf("%s/%s.%s", lab_settings->out, stem, suffix);
    g_autoptr(GError) error = NULL;

    if (!g_file_set_contents(path, text->str, text->len, &error))
        error_report("%s", error->message);
}

static void write_last_report(Notifier *notifier G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    g_autoptr(GString) text = NULL;

    /* QEMU may be giving up before it has made its CPUs. */
    if (!phase_check(PHASE_MACHINE_READY))
        return;
    text = format_report();
    report_write_file("lab-model", "txt", text);
}

void report_init(void)
{
    static Notifier at_exit = {.notify = write_last_report};

    if (lab_settings->out)
        qemu_add_exit_notifier(&at_exit);
}

/* A request's accesses are not the guest's own, so they bypass the model. */
static char *guest_byte(CPUX86State *env, uint64_t address, MMUAccessType type, uintptr_t ra)
{
    return probe_access(env, address, 1, type, cpu_mmu_index(env, false), ra);
}

static int64_t read_report(CPUX86State *env, uint64_t buffer, uint64_t size, uintptr_t ra)
{
    /* Kept here because a page fault leaves without returning; the instruction then restarts. */
    static __thread GString *text;

    if (text)
        g_string_free(text, true);
    text = format_report();
    if (text->len > size)
        return REQUEST_BUFFER_TOO_SMALL;
    for (size_t i = 0; i < text->len; i++) {
        char *byte = guest_byte(env, buffer + i, MMU_DATA_STORE, ra);

        if (!byte)
            return REQUEST_INVALID;
        *byte = text->str[i];
    }
    return text->len;
}

static int64_t stop_probe(CPUX86State *env, uint64_t buffer, uint64_t size, uintptr_t ra)
{
    char name[REQUEST_NAME_MAX + 1] = "";

    if (size == 0 || size > REQUEST_NAME_MAX)
        return REQUEST_BAD_NAME;
    for (size_t i = 0; i < size; i++) {
        const char *byte = guest_byte(env, buffer + i, MMU_DATA_LOAD, ra);

        if (!byte)
            return REQUEST_INVALID;
        name[i] = *byte;
    }
    /* The name becomes part of a path on the machine that runs the lab. */
    if (strspn(name, NAME_CHARACTERS) != size)
        return REQUEST_BAD_NAME;
    return probe_stop(env_cpu(env), name);
}

static int64_t serve(CPUX86State *env, uintptr_t ra)
{
    switch ((uint32_t)env->regs[R_ECX]) {
    case REQUEST_READ:
        return read_report(env, env->regs[R_EBX], env->regs[R_EDX], ra);
    case REQUEST_BOOTED:
        lab_keep_modelling(env_cpu(env));
        return 0;
    case REQUEST_PROBE_START:
        return lab_settings->out ? probe_start(env_cpu(env)) : REQUEST_NO_FOLDER;
    case REQUEST_PROBE_STOP:
        return stop_probe(env, env->regs[R_EBX], env->regs[R_EDX], ra);
    case REQUEST_PREFETCH_ON:
        qatomic_set(&lab_prefetching, true);
        return 0;
    case REQUEST_PREFETCH_OFF:
        qatomic_set(&lab_prefetching, false);
        return 0;
    default:
        return REQUEST_INVALID;
    }
}

bool lab_request(CPUX86State *env, uintptr_t ra)
{
    if ((uint32_t)env->regs[R_EAX] != REQUEST_LEAF)
        return false;
    env->regs[R_EAX] = serve(env, ra);
    env->regs[R_ECX] = REQUEST_SIGNATURE;
    return true;
}
