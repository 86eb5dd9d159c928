/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What hooks.patch makes Bochs call. Include cpu.h first. */
#ifndef LAB_H
#define LAB_H

/* lab-machine.cc */
void lab_run(void);
void lab_end_turn(void);
void lab_power_off(void);
bool lab_cpuid(BX_CPU_C *cpu);

/* lab-pmu.cc. A false result means that the PMU has no such register. */
void lab_pmu_begin_trace(BX_CPU_C *cpu);
Bit64u lab_pmu_rdpmc(BX_CPU_C *cpu, Bit32u index);
bool lab_pmu_rdmsr(BX_CPU_C *cpu, Bit32u msr, Bit64u *value);
bool lab_pmu_wrmsr(BX_CPU_C *cpu, Bit32u msr, Bit64u value);

#endif
