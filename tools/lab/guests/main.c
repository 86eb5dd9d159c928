/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the command line that dom0's `guest` writes, and makes the passes on every vCPU. */
#include "guest.h"

#include <xen/sched.h>
#include <xen/vcpu.h>

union shared_page shared_page PAGE_ALIGNED;
char stacks[MAX_VCPUS][STACK_SIZE] PAGE_ALIGNED;

static struct {
    void (*work)(struct worker *worker);
    char *buffers;
    uint64_t size, passes, sleep_ns, phase_ns, seed, vcpus, start_ns;
    bool yield;
} job;

static const struct {
    const char *word;
    void (*work)(struct worker *worker);
} kinds[] = {
    {"work=sweep", sweep},         {"work=split", split},   {"work=chase", chase},
    {"work=random", random_loads}, {"work=phases", phases}, {"work=spin", spin},
};

static unsigned int finished_vcpus;
static uint64_t total_loads;

void must_succeed(long result, const char *what)
{
    if (result == 0)
        return;
    print(what);
    print_number(" failed: ", result);
    print("\n");
    power_off(1);
}

/* The text after the first occurrence of word, or NULL. */
static const char *after(const char *text, const char *word)
{
    for (; *text; text++) {
        size_t i = 0;

        while (word[i] && word[i] == text[i])
            i++;
        if (!word[i])
            return text + i;
    }
    return NULL;
}

static uint64_t setting(const char *command_line, const char *key)
{
    uint64_t value = 0;

    for (const char *c = after(command_line, key); c && *c >= '0' && *c <= '9'; c++)
        value = value * 10 + (*c - '0');
    return value;
}

uint64_t now_ns(unsigned int id)
{
    const volatile struct vcpu_time_info *time = &shared_page.info.vcpu_info[id].time;
    uint32_t version;
    uint64_t ns;

    do {
        version = time->version;
        /* A migration leaves a hole in place of the page, and a hole reads as ones. */
        if (version == ~0U)
            map_shared_page();

        uint64_t ticks = __builtin_ia32_rdtsc() - time->tsc_timestamp;

        ticks = time->tsc_shift < 0 ? ticks >> -time->tsc_shift : ticks << time->tsc_shift;
        ns = time->system_time + (uint64_t)((__uint128_t)ticks * time->tsc_to_system_mul >> 32);
    } while (version & 1 || version != time->version);
    return ns;
}

void block_for(unsigned int id, uint64_t ns)
{
    struct sched_poll poll = {.timeout = now_ns(id) + ns};

    hypercall(__HYPERVISOR_sched_op, SCHEDOP_poll, (unsigned long)&poll, 0, 0);
}

void vcpu_main(unsigned int id)
{
    struct worker worker = {
        .id = id,
        .buffer = job.buffers + id * job.size,
        .size = job.size,
        /* The golden ratio spreads neighbouring seeds over all 64 bits. */
        .random = (job.seed * MAX_VCPUS + id) * 0x9e3779b97f4a7c15,
        .mean_phase_ns = job.phase_ns,
        .phase_end_ns = job.start_ns,
    };

    hypercall(__HYPERVISOR_vcpu_op, VCPUOP_stop_periodic_timer, id, 0, 0);
    if (job.work == chase)
        link_chase(&worker);
    for (uint64_t pass = 0; !job.passes || pass < job.passes; pass++) {
        job.work(&worker);
        if (job.sleep_ns)
            block_for(id, job.sleep_ns);
        else if (job.yield)
            hypercall(__HYPERVISOR_sched_op, SCHEDOP_yield, 0, 0, 0);
    }
    __atomic_add_fetch(&total_loads, worker.loads, __ATOMIC_SEQ_CST);
    if (__atomic_add_fetch(&finished_vcpus, 1, __ATOMIC_SEQ_CST) < job.vcpus)
        for (;;)
            hypercall(__HYPERVISOR_vcpu_op, VCPUOP_down, id, 0, 0);

    print_number("passes=", job.passes);
    print_number(" loads=", total_loads);
    print_number(" ns=", now_ns(id) - job.start_ns);
    print("\n");
    power_off(0);
}

void guest_main(const char *command_line)
{
    if (after(command_line, "work=sysctl")) {
        probe_sysctl(setting(command_line, "op="));
        power_off(0);
    }
    job.passes = setting(command_line, "passes=");
    job.sleep_ns = setting(command_line, "ms=") * 1000000;
    if (after(command_line, "work=rdpmc")) {
        for (uint64_t pass = 0; !job.passes || pass < job.passes; pass++) {
            probe_rdpmc();
            block_for(0, job.sleep_ns);
        }
        print("still running\n");
        power_off(0);
    }

    for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
        if (after(command_line, kinds[i].word))
            job.work = kinds[i].work;
    must_succeed(!job.work, "finding the kind of work");
    job.seed = setting(command_line, "seed=");
    job.phase_ns = setting(command_line, "phase=") * 1000000;
    job.size = setting(command_line, "size=") / LINE_SIZE * LINE_SIZE;
    job.yield = setting(command_line, "yield=");
    job.vcpus = setting(command_line, "vcpus=");
    job.buffers = map_buffer(job.size * job.vcpus);
    job.start_ns = now_ns(0);
    for (unsigned int id = 1; id < job.vcpus; id++) {
        must_succeed(prepare_vcpu(id), "preparing a vCPU");
        must_succeed(hypercall(__HYPERVISOR_vcpu_op, VCPUOP_up, id, 0, 0), "starting a vCPU");
    }
    vcpu_main(0);
}
