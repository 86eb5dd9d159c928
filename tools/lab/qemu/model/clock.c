/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The model's clock. Every CPU runs at 1 GHz, so a cycle is a nanosecond.
 *
 * Time passes in rounds. Each CPU that is awake gets the round's length added to its balance of
 * cycles, and takes a turn that lasts until it has spent them. A CPU must never read an earlier
 * time than another has read, so the turns divide the round between them: with two CPUs awake, the
 * first sees its first half pass, and the second the rest. Timers fire between rounds.
 *
 * One thread does all this, and nothing in it reads the real clock. That makes a run repeatable.
 */
#include "qemu/osdep.h"

#include "model.h"

#include "accel/tcg/tcg-accel-ops.h"
#include "exec/translator.h"
#include "hw/boards.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "sysemu/cpus.h"
#include "sysemu/runstate.h"
#include "tcg/tcg-op.h"

/* Also the most by which a CPU's time, a timer or a wake-up is off. Shorter is slower to run. */
#define ROUND_NS 5000
#define STOPPED_POLL_MS 10

#define PAUSE_CYCLES 140
/* Under the model's clock: so many PAUSEs in one turn are a spin. */
#define PAUSES_IN_A_SPIN 4
/* Under the real clock: PAUSEs this close together are a spin, in which the thread naps. */
#define SPIN_GAP_NS 10000
#define PAUSES_BEFORE_NAP 256
#define PAUSES_BETWEEN_NAPS 16
#define NAP_US 50
/* Xen's watchdog test compares a spin's cycles with the TSC, so a nap has to count. */
#define NAP_CYCLES (NAP_US * 5000)

bool lab_model_clock;

static struct {
    int64_t start, length;
    unsigned turns, turns_done;
    CPUState *running; /* NULL between turns */
} this_round;

/* Of the CPU that this thread runs */
static __thread unsigned pauses;

int64_t lab_clock_now(void)
{
    int64_t unspent, spent;

    if (!this_round.running)
        return this_round.start;
    unspent = MAX(lab_clock_balance(this_round.running), 0);
    spent = this_round.length * (this_round.turns_done + 1) - unspent;
    return this_round.start + spent / this_round.turns;
}

/* Carries out what other threads and the CPUs themselves have asked for, such as a stop. */
static void serve_requests(void)
{
    CPUState *cpu;

    CPU_FOREACH (cpu) {
        if (cpu->stop || !cpu_work_list_empty(cpu)) {
            current_cpu = cpu;
            qemu_wait_io_event_common(cpu);
        }
    }
}

/* Other threads can interrupt a CPU at any moment. It goes on, so that they change nothing. */
static void take_turn(CPUState *cpu)
{
    lab_clock_balance(cpu) += this_round.length;
    this_round.running = cpu;
    pauses = 0;
    while (lab_clock_balance(cpu) > 0 && !cpu_thread_is_idle(cpu)) {
        if (cpu_can_run(cpu)) {
            qemu_mutex_unlock_iothread();
            tcg_cpus_exec(cpu);
            qemu_mutex_lock_iothread();
        }
        serve_requests();
    }
    /* A debt is carried over, but a CPU that halts saves nothing up. */
    lab_clock_balance(cpu) = MIN(lab_clock_balance(cpu), 0);
    this_round.running = NULL;
}

static void run_round(CPUState **awake, unsigned count, int64_t length)
{
    this_round.length = length;
    this_round.turns = count;
    for (this_round.turns_done = 0; this_round.turns_done < count; this_round.turns_done++)
        take_turn(awake[this_round.turns_done]);
    this_round.start += length;
}

static void skip_idle_time(int64_t length)
{
    this_round.start += length;
    /* The main thread needs the lock to end QEMU, even if no CPU ever wakes again. */
    qemu_mutex_unlock_iothread();
    qemu_mutex_lock_iothread();
}

/* The main thread carries out a reset or a suspend in its own time, so ours has to stand still. */
static bool time_passes(void)
{
    CPUState *cpu;

    if (runstate_check(RUN_STATE_SUSPENDED)) {
        /* The RTC's alarm is to wake the machine. */
        qemu_clock_enable(QEMU_CLOCK_VIRTUAL, true);
        return true;
    }
    CPU_FOREACH (cpu) {
        if (!cpu_can_run(cpu))
            return false;
    }
    return true;
}

static unsigned list_awake(CPUState **awake)
{
    unsigned count = 0;
    CPUState *cpu;

    CPU_FOREACH (cpu) {
        if (!cpu_thread_is_idle(cpu))
            awake[count++] = cpu;
    }
    return count;
}

/* Returns false if nothing can happen until another thread acts. */
static bool advance(CPUState **awake)
{
    QEMUTimerList *timers = qemu_clock_get_main_loop_timerlist(QEMU_CLOCK_VIRTUAL);
    int64_t until_timer = timerlist_deadline_ns(timers); /* -1 if there is none */
    unsigned count = list_awake(awake);

    if (until_timer == 0)
        timerlist_run_timers(timers);
    else if (count)
        run_round(awake, count, qemu_soonest_timeout(until_timer, ROUND_NS));
    else if (until_timer > 0)
        skip_idle_time(until_timer);
    else
        return false;
    return true;
}

void lab_clock_run(void)
{
    CPUState **awake = g_new(CPUState *, current_machine->smp.max_cpus);

    for (;;) {
        serve_requests();
        if (time_passes() && advance(awake))
            continue;
        qemu_cond_timedwait_iothread(first_cpu->halt_cond, STOPPED_POLL_MS);
    }
}

/*
 * A block starts only if its CPU has cycles left. Instrumented code is charged as the model tallies
 * its cycles. Plain code pays a cycle for each instruction, in one subtraction at the block's
 * start.
 */
void lab_clock_gen_instruction(const DisasContextBase *block)
{
    const int offset = (int)offsetof(X86CPU, parent_obj.icount_budget) - (int)offsetof(X86CPU, env);
    bool plain = !(block->tb->flags & HF_LAB_MODEL_MASK);
    static TCGOp *subtraction;

    if (!lab_model_clock)
        return;
    if (block->num_insns == 1) {
        TCGv_i64 balance = tcg_temp_new_i64();

        if (tcg_ctx->exitreq_label) {
            tcg_gen_ld_i64(balance, cpu_env, offset);
            tcg_gen_brcondi_i64(TCG_COND_LE, balance, 0, tcg_ctx->exitreq_label);
        }
        if (plain) {
            tcg_gen_ld_i64(balance, cpu_env, offset);
            tcg_gen_sub_i64(balance, balance, tcg_constant_i64(1));
            subtraction = tcg_last_op();
            tcg_gen_st_i64(balance, cpu_env, offset);
        }
        tcg_temp_free_i64(balance);
    } else if (plain) {
        tcg_set_insn_param(subtraction, 2, tcgv_i64_arg(tcg_constant_i64(block->num_insns)));
    }
}

/* A long spin usually waits for a CPU whose thread has no real core to run on: make room for it. */
static unsigned pause_in_real_time(void)
{
    static __thread int64_t last_pause_ns;
    unsigned cycles = PAUSE_CYCLES;

    if (get_clock() - last_pause_ns > SPIN_GAP_NS)
        pauses = 0;
    pauses++;
    if (pauses >= PAUSES_BEFORE_NAP && pauses % PAUSES_BETWEEN_NAPS == 0) {
        g_usleep(NAP_US);
        cycles += NAP_CYCLES;
    }
    last_pause_ns = get_clock();
    return cycles;
}

unsigned lab_clock_pause(CPUState *cpu)
{
    if (!lab_model_clock)
        return pause_in_real_time();
    pauses++;
    if (pauses < PAUSES_IN_A_SPIN)
        return PAUSE_CYCLES;
    /* What a spin waits for comes from another CPU or from a timer, so not within this turn. */
    return MAX(lab_clock_balance(cpu), PAUSE_CYCLES);
}
