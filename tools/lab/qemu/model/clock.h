/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine's time. Parts of QEMU that know no target include this file too. */
#ifndef LAB_CLOCK_H
#define LAB_CLOCK_H

/* An I/O port or the HPET's counter. Were they quicker, polling them would be most of a boot. */
#define LAB_DEVICE_READ_CYCLES 1000
/* After a suspend, SeaBIOS takes the other CPUs' entry code away without waiting for them. */
#define LAB_STARTUP_IPI_CYCLES 20000

struct DisasContextBase;

/* Set by -accel tcg,thread=model: time follows the modelled cycles, not the real clock. */
extern bool lab_model_clock;

/* Nanoseconds since power-on, which are also the TSC's ticks. */
int64_t lab_clock_now(void);
/* Runs all CPUs and the devices' timers on this thread, which holds QEMU's big lock. */
G_NORETURN void lab_clock_run(void);
void lab_clock_gen_instruction(const struct DisasContextBase *block);
/* Returns the cycles that a PAUSE takes, for the caller to charge. */
unsigned lab_clock_pause(CPUState *cpu);
/* execute.c: stalls the current CPU, whether or not the model is running. */
void lab_stall(unsigned cycles);

/* A CPU's balance of cycles is kept in the field that -icount would use, near translated code. */
#define lab_clock_balance(cpu) ((cpu)->icount_budget)

#endif
