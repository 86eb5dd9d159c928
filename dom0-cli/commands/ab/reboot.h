/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Taking an experiment across a reboot. Each boot gets a GRUB entry of its own, which the state
 * names under "boot" until the host is back.
 */
#pragma once

#include "commands/ab/bench.h"

/* Whether this host can see the experiment through, with results in `output`. Changes nothing. */
int reboot_check(struct bench *bench, const char *output);

/* Reboots into the build of step `index`, where the service resumes. */
int reboot_into(struct bench *bench, const struct step *step, unsigned index);

/* Fails unless this boot is the one that reboot_into asked for, with the step's build. */
int reboot_verify(struct bench *bench, const struct step *step);

/* Removes the service and the experiment's GRUB entry. */
int reboot_disarm(struct bench *bench);

/* Reboots into the host's default entry. */
int reboot_home(struct bench *bench);
