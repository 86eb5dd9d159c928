# SPDX-License-Identifier: GPL-2.0-or-later
i386_softmmu_ss.add(files(
  'blocks.c',
  'cache.c',
  'clock.c',
  'cores.c',
  'counters.c',
  'cpuid.c',
  'execute.c',
  'machine.c',
  'probe.c',
  'registers.c',
  'report.c',
  'translate.c',
))
