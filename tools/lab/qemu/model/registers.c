/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RDMSR, WRMSR and RDPMC on the PMU: which registers exist, and which values fault. */
#include "qemu/osdep.h"

#include "model.h"

#include "tcg/helper-tcg.h"

#define MISC_ENABLE_PMU BIT(7)
#define MISC_ENABLE_NO_BTS_OR_PEBS (BIT(11) | BIT(12))
#define CAPABILITY_FULL_WIDTH_WRITES BIT(13)
#define RDPMC_FIXED 0x40000000
/* Intel's status flags for things that are not modelled; they may be set and cleared all the same.
 */
#define INTEL_STATUS_FLAGS (BIT_ULL(55) | MAKE_64BIT_MASK(58, 6))

typedef enum Kind {
    ABSENT,
    SELECT,
    COUNT,        /* Intel faults on bits past the width; AMD drops them */
    COUNT_32_BIT, /* a write sign-extends its low half */
    FIXED_COUNT,
    FIXED_CONTROL,
    GLOBAL_CONTROL,
    GLOBAL_STATUS,
    STATUS_CLEAR,
    STATUS_SET,
    IN_USE,
    CAPABILITIES,
} Kind;

typedef struct Register {
    Kind kind;
    unsigned counter;
} Register;

static const struct Bank {
    uint32_t first, count, stride;
    Kind kind;
    bool amd;
    unsigned since_version;
} banks[] = {
    {0x0c1, MAX_GENERAL, 1, COUNT_32_BIT, false, 1},
    {0x186, MAX_GENERAL, 1, SELECT, false, 1},
    {0x4c1, MAX_GENERAL, 1, COUNT, false, 1},
    {0x309, MAX_FIXED, 1, FIXED_COUNT, false, 2},
    {0x345, 1, 1, CAPABILITIES, false, 1},
    {0x38d, 1, 1, FIXED_CONTROL, false, 2},
    {0x38e, 1, 1, GLOBAL_STATUS, false, 2},
    {0x38f, 1, 1, GLOBAL_CONTROL, false, 2},
    {0x390, 1, 1, STATUS_CLEAR, false, 2},
    {0x391, 1, 1, STATUS_SET, false, 4},
    {0x392, 1, 1, IN_USE, false, 4},
    {0xc0010000, 4, 1, SELECT, true, 1},
    {0xc0010004, 4, 1, COUNT, true, 1},
    {0xc0010200, MAX_GENERAL, 2, SELECT, true, 1},
    {0xc0010201, MAX_GENERAL, 2, COUNT, true, 1},
    {0xc0000300, 1, 1, GLOBAL_STATUS, true, 2},
    {0xc0000301, 1, 1, GLOBAL_CONTROL, true, 2},
    {0xc0000302, 1, 1, STATUS_CLEAR, true, 2},
    {0xc0000303, 1, 1, STATUS_SET, true, 2},
};

static Register in_bank(const Core *core, const struct Bank *bank, unsigned number)
{
    bool fixed = bank->kind == FIXED_COUNT;

    if (bank->amd != core->amd || core->version < bank->since_version ||
        number >= (fixed ? core->fixed : core->general))
        return (Register){ABSENT, 0};
    /* Xen reads the global control unguarded while it boots, so that one has to work. */
    if (lab_settings->msr_fault && bank->kind != GLOBAL_CONTROL && bank->kind != CAPABILITIES)
        return (Register){ABSENT, 0};
    return fixed ? (Register){COUNT, MAX_GENERAL + number} : (Register){bank->kind, number};
}

/* False if the MSR belongs to no PMU. */
static bool find_register(const Core *core, uint32_t msr, Register *found)
{
    for (const struct Bank *bank = banks; bank < banks + ARRAY_SIZE(banks); bank++) {
        uint32_t offset = msr - bank->first;

        if (offset < bank->count * bank->stride && offset % bank->stride == 0) {
            *found = in_bank(core, bank, offset / bank->stride);
            return true;
        }
    }
    return false;
}

static uint64_t counters_in_use(const LabCpu *cpu)
{
    uint64_t bits = 0;

    for (unsigned i = 0; i < cpu->core->general; i++)
        if (cpu->counters[i].select & 0xff)
            bits |= BIT_ULL(i);
    for (unsigned i = 0; i < cpu->core->fixed; i++)
        if (cpu->fixed_control >> 4 * i & (FIXED_KERNEL | FIXED_USER))
            bits |= BIT_ULL(GLOBAL_FIXED_SHIFT + i);
    for (unsigned i = 0; i < COUNTERS; i++)
        if (cpu->counters[i].interrupts)
            bits |= BIT_ULL(63);
    return bits;
}

static uint64_t value_of(const LabCpu *cpu, Register reg)
{
    switch (reg.kind) {
    case SELECT:
        return cpu->counters[reg.counter].select;
    case COUNT:
    case COUNT_32_BIT:
        return cpu->counters[reg.counter].value;
    case FIXED_CONTROL:
        return cpu->fixed_control;
    case GLOBAL_CONTROL:
        return cpu->global_control;
    case GLOBAL_STATUS:
        return cpu->global_status;
    case IN_USE:
        return counters_in_use(cpu);
    case CAPABILITIES:
        return CAPABILITY_FULL_WIDTH_WRITES;
    default:
        return 0;
    }
}

static bool accepts(const Core *core, Kind kind, uint64_t value)
{
    uint64_t valid;

    switch (kind) {
    case SELECT:
        valid = UINT32_MAX & ~(core->any_thread ? 0 : SELECT_ANY_THREAD);
        if (core->amd)
            valid = (valid & ~SELECT_PIN) | SELECT_EVENT | SELECT_GUEST_ONLY | SELECT_HOST_ONLY;
        break;
    case COUNT:
        valid = core->amd ? UINT64_MAX : COUNTER_MASK;
        break;
    case COUNT_32_BIT:
        valid = UINT64_MAX;
        break;
    case FIXED_CONTROL:
        valid = (BIT(4 * core->fixed) - 1) & ~(core->any_thread ? 0 : FIXED_ANY_THREAD * 0x1111);
        break;
    case GLOBAL_CONTROL:
        valid = counters_present(core);
        break;
    case STATUS_CLEAR:
    case STATUS_SET:
        /* On AMD, Linux clears with all ones. */
        valid = core->amd ? UINT64_MAX : counters_present(core) | INTEL_STATUS_FLAGS;
        break;
    default:
        return false;
    }
    return !(value & ~valid);
}

static void store(LabCpu *cpu, Register reg, uint64_t value)
{
    Counter *counter = &cpu->counters[reg.counter];

    switch (reg.kind) {
    case SELECT:
        counter->firmware &= value == counter->select;
        counter->select = value;
        break;
    case COUNT:
        counter->value = value & COUNTER_MASK;
        break;
    case COUNT_32_BIT:
        counter->value = sextract64(value, 0, 32) & COUNTER_MASK;
        break;
    case FIXED_CONTROL:
        cpu->fixed_control = value;
        break;
    case GLOBAL_CONTROL:
        cpu->global_control = value;
        break;
    case STATUS_CLEAR:
        cpu->global_status &= ~value;
        break;
    case STATUS_SET:
        cpu->global_status |= cpu->core->amd ? value & counters_present(cpu->core) : value;
        break;
    default:
        g_assert_not_reached();
    }
}

static void return_value(CPUX86State *env, uint64_t value)
{
    env->regs[R_EAX] = (uint32_t)value;
    env->regs[R_EDX] = value >> 32;
}

static void read_register(CPUX86State *env, Register reg, uintptr_t ra)
{
    if (reg.kind == ABSENT)
        raise_exception_ra(env, EXCP0D_GPF, ra);
    lab_retire_earlier(env->lab);
    counters_update(env->lab);
    return_value(env, lab_settings->reads_zero ? 0 : value_of(env->lab, reg));
}

bool lab_rdmsr(CPUX86State *env, uintptr_t ra)
{
    const Core *core = env->lab->core;
    uint32_t msr = env->regs[R_ECX];
    Register reg;

    probe_note_msr(env->lab, msr, false);
    if (msr == MSR_IA32_MISC_ENABLE && !core->amd && core->version) {
        return_value(env, env->msr_ia32_misc_enable | MISC_ENABLE_PMU | MISC_ENABLE_NO_BTS_OR_PEBS);
        return true;
    }
    if (!find_register(core, msr, &reg))
        return false;
    read_register(env, reg, ra);
    return true;
}

bool lab_wrmsr(CPUX86State *env, uintptr_t ra)
{
    LabCpu *cpu = env->lab;
    uint32_t msr = env->regs[R_ECX];
    uint64_t value = deposit64(env->regs[R_EAX], 32, 32, env->regs[R_EDX]);
    Register reg;

    probe_note_msr(cpu, msr, true);
    if (!find_register(cpu->core, msr, &reg))
        return false;
    if (!accepts(cpu->core, reg.kind, value))
        raise_exception_ra(env, EXCP0D_GPF, ra);
    if (!lab_settings->reads_zero) {
        lab_retire_earlier(cpu);
        counters_update(cpu);
        store(cpu, reg, value);
        counters_reprogram(cpu);
    }
    return true;
}

/* QEMU has checked CR4.PCE and the SVM intercept. */
void lab_rdpmc(CPUX86State *env, uintptr_t ra)
{
    const Core *core = env->lab->core;
    uint32_t index = env->regs[R_ECX];
    Register reg = {ABSENT, 0};

    if (index < core->general)
        reg = (Register){COUNT, index};
    else if (index - RDPMC_FIXED < core->fixed)
        reg = (Register){COUNT, MAX_GENERAL + index - RDPMC_FIXED};
    if (lab_settings->msr_fault)
        reg.kind = ABSENT;
    read_register(env, reg, ra);
}
