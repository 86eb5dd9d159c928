/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counters: views of the tallies, brought up to date when read or about to overflow. */
#include "qemu/osdep.h"

#include "hw/i386/apic.h"
#include "qemu/main-loop.h"

#include "model.h"

#define GLOBAL_METRICS BIT_ULL(48)

/* The general events that Intel's fixed counters equal. The fourth, slots, is not modelled. */
static const uint64_t fixed_events[MAX_FIXED] = {0x00c0, 0x003c, 0x013c, 0x0400};

static uint64_t global_bit(unsigned index)
{
    return BIT_ULL(index < MAX_GENERAL ? index : index - MAX_GENERAL + GLOBAL_FIXED_SHIFT);
}

uint64_t counters_present(const Core *core)
{
    /* The top-down metrics come with the slots counter, and Linux enables them unasked. */
    return (BIT_ULL(core->general) - 1) | (BIT_ULL(core->fixed) - 1) << GLOBAL_FIXED_SHIFT |
           (core->fixed == MAX_FIXED ? GLOBAL_METRICS : 0);
}

static uint64_t sum_tallies(const LabCpu *cpu, const Counter *counter)
{
    uint64_t sum = 0;

    for (uint32_t signals = counter->signals; signals; signals &= signals - 1)
        for (uint32_t modes = counter->modes; modes; modes &= modes - 1)
            sum += cpu->tallies[ctz32(modes)][ctz32(signals)].count;
    return sum;
}

uint64_t counter_pending(const LabCpu *cpu, const Counter *counter)
{
    return sum_tallies(cpu, counter) - counter->seen;
}

/* Splits what a counter has left among its tallies, so that one reaches its threshold in time. */
static void set_thresholds_for(LabCpu *cpu, const Counter *counter)
{
    uint64_t room = COUNTER_MASK + 1 - counter->value;
    uint64_t share = MAX(room / (ctpop32(counter->signals) * ctpop32(counter->modes)), 1);

    for (uint32_t signals = counter->signals; signals; signals &= signals - 1) {
        for (uint32_t modes = counter->modes; modes; modes &= modes - 1) {
            Tally *tally = &cpu->tallies[ctz32(modes)][ctz32(signals)];

            tally->threshold = MIN(tally->threshold, tally->count + share);
        }
    }
}

static void set_thresholds(LabCpu *cpu)
{
    cpu->threshold_reached = false;
    for (unsigned mode = 0; mode < MODES; mode++)
        for (unsigned signal = 0; signal < SIGNALS; signal++)
            cpu->tallies[mode][signal].threshold = UINT64_MAX;
    for (unsigned i = 0; i < COUNTERS; i++)
        if (cpu->counters[i].signals && cpu->counters[i].interrupts)
            set_thresholds_for(cpu, &cpu->counters[i]);
}

/* Returns whether a counter overflowed that asks for an interrupt. */
static bool advance(LabCpu *cpu)
{
    bool interrupt = false;

    QEMU_LOCK_GUARD(&cpu->lock);
    for (unsigned i = 0; i < COUNTERS; i++) {
        Counter *counter = &cpu->counters[i];
        uint64_t pending = counter_pending(cpu, counter);

        counter->seen += pending;
        counter->increments += pending;
        counter->value += pending;
        if (counter->value > COUNTER_MASK) {
            counter->value &= COUNTER_MASK;
            counter->overflows++;
            cpu->global_status |= global_bit(i);
            interrupt |= counter->interrupts;
        }
    }
    return interrupt;
}

static void raise_interrupt_on(const LabCpu *cpu)
{
    bool was_locked = qemu_mutex_iothread_locked();

    if (!was_locked)
        qemu_mutex_lock_iothread();
    /* Intel masks the vector each time that it fires. */
    apic_deliver_pmi(env_archcpu(cpu->env)->apic_state, !cpu->core->amd);
    if (!was_locked)
        qemu_mutex_unlock_iothread();
}

bool counters_update(LabCpu *cpu)
{
    bool interrupt = advance(cpu);

    if (cpu->threshold_reached || interrupt)
        set_thresholds(cpu);
    if (interrupt)
        raise_interrupt_on(cpu);
    return interrupt;
}

/* A fixed counter's controls, in the layout of an event select. */
static uint64_t fixed_select(const LabCpu *cpu, unsigned number)
{
    uint64_t control = extract64(cpu->fixed_control, 4 * number, 4);
    uint64_t select = fixed_events[number];

    if (control & FIXED_KERNEL)
        select |= SELECT_KERNEL | SELECT_ENABLE;
    if (control & FIXED_USER)
        select |= SELECT_USER | SELECT_ENABLE;
    if (control & FIXED_INTERRUPT)
        select |= SELECT_INTERRUPT;
    return select;
}

static uint32_t selected_modes(uint64_t select)
{
    uint64_t only = select & (SELECT_GUEST_ONLY | SELECT_HOST_ONLY);
    uint32_t modes = 0;

    for (unsigned mode = 0; mode < MODES; mode++) {
        uint64_t ring = mode & MODE_USER ? SELECT_USER : SELECT_KERNEL;
        uint64_t other_side = mode & MODE_GUEST ? SELECT_HOST_ONLY : SELECT_GUEST_ONLY;

        if (select & ring && only != other_side)
            modes |= BIT(mode);
    }
    return modes;
}

/* No two events share a cycle here, so only a threshold of 0 or 1 is ever reached. */
static bool counts_plainly(uint64_t select)
{
    return !(select & (SELECT_EDGE | SELECT_INVERT)) && extract64(select, 24, 8) <= 1;
}

/* For the `wrap` fault: about what a busy CPU counts in a fraction of a second. */
static uint64_t room_before_wrap(const Counter *counter)
{
    return counter->signals & (BIT(CYCLES) | BIT(INSTRUCTIONS)) ? BIT(26) : BIT(18);
}

static void reprogram(LabCpu *cpu, unsigned index)
{
    Counter *counter = &cpu->counters[index];
    uint64_t select =
        index < MAX_GENERAL ? counter->select : fixed_select(cpu, index - MAX_GENERAL);
    bool was_enabled = counter->enabled;

    if (counter->event != (select & SELECT_EVENT)) {
        report_add_to_event(cpu->event_increments, counter->event,
                            counter->increments - counter->increments_before_event);
        counter->increments_before_event = counter->increments;
        counter->event = select & SELECT_EVENT;
    }
    counter->enabled = select & SELECT_ENABLE && cpu->global_control & global_bit(index);
    counter->interrupts = select & SELECT_INTERRUPT;
    counter->modes = selected_modes(select);
    counter->signals = 0;
    if (counter->enabled && counter->modes && counts_plainly(select) &&
        !lab_settings->counts_nothing)
        counter->signals = core_signals(cpu->core, index, select);
    counter->seen = sum_tallies(cpu, counter);

    if (lab_settings->wrap && counter->enabled && !was_enabled && !counter->interrupts)
        counter->value = COUNTER_MASK + 1 - room_before_wrap(counter);
}

void counters_reprogram(LabCpu *cpu)
{
    QEMU_LOCK_GUARD(&cpu->lock);
    cpu->counting = false;
    for (unsigned i = 0; i < COUNTERS; i++) {
        reprogram(cpu, i);
        /* The firmware's counter alone is not worth a slow boot. */
        cpu->counting |= cpu->counters[i].enabled && !cpu->counters[i].firmware;
    }
    set_thresholds(cpu);
    lab_choose_code(cpu);
}

void counters_reset(LabCpu *cpu)
{
    const Core *core = cpu->core;

    advance(cpu);
    for (unsigned i = 0; i < COUNTERS; i++)
        cpu->counters[i].select = cpu->counters[i].value = 0;
    cpu->fixed_control = cpu->global_status = 0;
    /* A core without the register behaves as if it kept this value. */
    cpu->global_control = BIT_ULL(core->general) - 1;
    if (lab_settings->global_ctrl_clear && core->version >= 2)
        cpu->global_control = 0;
    if (lab_settings->firmware_counter && core->version) {
        cpu->counters[0].firmware = true;
        cpu->counters[0].select =
            (core->amd ? 0x0076 : 0x003c) | SELECT_USER | SELECT_KERNEL | SELECT_ENABLE;
    }
    counters_reprogram(cpu);
}
