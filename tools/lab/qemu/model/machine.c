/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The model's settings, and the life of a CPU. */
#include "qemu/osdep.h"

#include "hw/boards.h"
#include "hw/qdev-properties.h"
#include "qemu/error-report.h"
#include "qemu/memalign.h"
#include "sysemu/hostmem.h"
#include "sysemu/numa.h"

#include "model.h"

#define TYPE_LAB_MODEL "lab-model"

const LabSettings *lab_settings;
bool lab_prefetching;
static bool keep_modelling;

static Property properties[] = {
    DEFINE_PROP_STRING("cpu", LabSettings, cpu),
    DEFINE_PROP_STRING("out", LabSettings, out),
    DEFINE_PROP_SIZE("llc", LabSettings, llc_bytes, 2 * MiB),
    DEFINE_PROP_BOOL("prefetch", LabSettings, prefetch, false),
    DEFINE_PROP_BOOL("firmware-counter", LabSettings, firmware_counter, false),
    DEFINE_PROP_BOOL("global-ctrl-clear", LabSettings, global_ctrl_clear, false),
    DEFINE_PROP_BOOL("wrap", LabSettings, wrap, false),
    DEFINE_PROP_BOOL("msr-fault", LabSettings, msr_fault, false),
    DEFINE_PROP_BOOL("reads-zero", LabSettings, reads_zero, false),
    DEFINE_PROP_BOOL("counts-nothing", LabSettings, counts_nothing, false),
    DEFINE_PROP_END_OF_LIST(),
};

static void settings_class_init(ObjectClass *class, void *data G_GNUC_UNUSED)
{
    device_class_set_props(DEVICE_CLASS(class), properties);
    DEVICE_CLASS(class)->user_creatable = false;
}

static const TypeInfo types[] = {{
    .name = TYPE_LAB_MODEL,
    .parent = TYPE_DEVICE,
    .instance_size = sizeof(LabSettings),
    .class_init = settings_class_init,
}};

DEFINE_TYPES(types)

/* The host maps each node's memory apart, so allow for gaps between them. */
static uint64_t memory_span(void)
{
    return 2 * current_machine->ram_size;
}

static void find_local_memory(LabCpu *cpu)
{
    const NumaState *numa = current_machine->numa_state;
    const NodeInfo *node;
    MemoryRegion *memory;

    if (!numa->num_nodes) {
        cpu->local_lines = BIT_ULL(32);
        return;
    }
    node = &numa->nodes[env_archcpu(cpu->env)->node_id];
    memory = host_memory_backend_get_memory(node->node_memdev);
    cpu->first_local_line = (uintptr_t)memory_region_get_ram_ptr(memory) >> LINE_BITS;
    cpu->local_lines = node->node_mem / LINE_BYTES;
}

/* CPUs are created in order, so a socket's first CPU makes the cache and the rest share it. */
static SharedCache *last_level_cache(const CPUState *state)
{
    static SharedCache *cache;

    if (state->cpu_index % (state->nr_cores * state->nr_threads) == 0)
        cache = shared_cache_new(lab_settings->llc_bytes, memory_span());
    return cache;
}

static LabCpu *create_cpu(CPUX86State *env)
{
    CPUState *state = env_cpu(env);
    LabCpu *cpu = qemu_memalign(LINE_BYTES, sizeof(*cpu));

    memset(cpu, 0, sizeof(*cpu));
    if (!lab_settings) {
        lab_settings = (LabSettings *)object_new(TYPE_LAB_MODEL);
        lab_prefetching = lab_settings->prefetch;
        report_init();
    }
    cpu->core = core_find(lab_settings->cpu ?: "none", state->cpu_index);
    if (!cpu->core) {
        error_report("the model has no CPU called '%s'", lab_settings->cpu);
        exit(EXIT_FAILURE);
    }
    cpu->env = env;
    cpu->mode = cpu->tallies[0];
    cpu->owner = &cpu->owners[OWNER_OTHER];
    cpu->llc = last_level_cache(state);
    find_local_memory(cpu);
    cpu->event_increments = g_hash_table_new(NULL, NULL);
    qemu_mutex_init(&cpu->lock);
    return cpu;
}

void lab_choose_code(LabCpu *cpu)
{
    CPUX86State *env = cpu->env;

    env->hflags &= ~(HF_LAB_MODEL_MASK | HF_LAB_PROBE_MASK);
    if (cpu->probe)
        env->hflags |= HF_LAB_MODEL_MASK | HF_LAB_PROBE_MASK;
    else if (cpu->counting || keep_modelling)
        env->hflags |= HF_LAB_MODEL_MASK;
    else
        env->lab_begun = env->lab_branched = cpu->retired = 0;
}

static void start_modelling(CPUState *caller G_GNUC_UNUSED, run_on_cpu_data data G_GNUC_UNUSED)
{
    CPUState *state;

    keep_modelling = true;
    CPU_FOREACH (state) {
        lab_choose_code(lab_cpu(state));
    }
}

void lab_keep_modelling(CPUState *caller)
{
    if (lab_model_clock)
        async_safe_run_on_cpu(caller, start_modelling, RUN_ON_CPU_NULL);
}

/* INIT leaves the PMU as it is. */
void lab_cpu_init(CPUX86State *env)
{
    if (!env->lab)
        env->lab = create_cpu(env);
    lab_choose_code(env->lab);
}

/* A reset of the machine, which waking from S3 is too. */
void lab_cpu_power_on(CPUX86State *env)
{
    counters_reset(env->lab);
}
