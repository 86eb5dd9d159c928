/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine's clock, its ports to the host, and its end. */
#include "bochs.h"

#include "cpu/cpu.h"
#include "pc_system.h"

#include "lab-send.h"
#include "lab.h"

#include <err.h>

/* The instructions that each CPU runs before the clock moves on by as many cycles. */
#define TURN 256

/* The files in the current folder that stand for ports 1 and up. */
static const char *const port_files[] = {"stdout", "stderr", "out", "status"};

static bool powered_on, turn_ended;

void lab_end_turn(void)
{
    turn_ended = true;
}

/* Returns false if the CPU was halted throughout. */
static bool run_turn(BX_CPU_C *cpu)
{
    const Bit64u start = cpu->get_icount();
    volatile unsigned faults = 0;

    turn_ended = false;
    cpu->sync_icount();
    /* An instruction that faults or causes a VM exit takes time, but does not retire. */
    if (setjmp(BX_CPU_C::jmp_buf_env)) {
        faults++;
        /* Or a VM exit before the handler's first instruction would undo the jump to it. */
        cpu->prev_rip = cpu->gen_reg[BX_64BIT_REG_RIP].rrx;
        cpu->speculative_rsp = false;
    }

    while (!turn_ended && cpu->get_icount() - start + faults < TURN) {
        cpu->cpu_run_trace();
        if (cpu->activity_state != BX_CPU_C::BX_ACTIVITY_STATE_ACTIVE)
            break;
    }
    return faults || cpu->get_icount() != start;
}

/* Bochs's own loop changes CPU at every jump, and steps through idle time. */
void lab_run(void)
{
    const char *seed = getenv("LAB_SEED");

    /* RDRAND draws on this, and Bochs has seeded it with the time. glibc takes 0 for 1. */
    srand(1 + (seed ? strtoul(seed, NULL, 10) : 0));
    powered_on = true;
    while (!bx_pc_system.kill_bochs_request) {
        bool busy = false;

        for (unsigned i = 0; i < BX_SMP_PROCESSORS; i++)
            busy |= run_turn(BX_CPU(i));
        BX_TICKN(busy ? TURN : bx_pc_system.getNumCpuTicksLeftNextEvent());
    }
}

/* A reset ends the run, as with QEMU's -no-reboot. Bochs also resets the machine to start it. */
void lab_power_off(void)
{
    if (powered_on)
        exit(0);
}

bool lab_cpuid(BX_CPU_C *cpu)
{
    static Bit8u buffer[SEND_MAX];
    Bit32u port = cpu->get_reg32(BX_32BIT_REG_ECX) - 1;
    Bit64u address = cpu->get_reg64(BX_64BIT_REG_RBX);
    Bit64u size = cpu->get_reg64(BX_64BIT_REG_RDX);

    if (cpu->get_reg32(BX_32BIT_REG_EAX) != SEND_LEAF || size > SEND_MAX ||
        port >= sizeof(port_files) / sizeof(*port_files))
        return false;

    /* A page fault restarts the instruction, so write nothing until all has been read. */
    for (Bit64u i = 0; i < size; i++)
        buffer[i] = cpu->read_linear_byte(BX_SEG_REG_DS, address + i);

    FILE *file = fopen(port_files[port], "a");

    if (!file || fwrite(buffer, 1, size, file) != size || fclose(file))
        err(1, "cannot write %s", port_files[port]);
    return true;
}
