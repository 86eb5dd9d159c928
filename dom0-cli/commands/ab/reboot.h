/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Taking an experiment across a reboot. Each boot gets a GRUB entry of its own, which the state
 * names under "boot" until the host is back.
 */
#pragma once

#include "commands/ab/runner.h"

/* Whether this host can see the experiment through, with results in `output` unless that is NULL.
 * Changes nothing. */
int reboot_check(struct runner *runner, const char *output);

/* Reboots into the build of the planned run `index`, where the service resumes. */
int reboot_into(struct runner *runner, unsigned index);

/* Whether one of this experiment's entries has booted the host. */
bool reboot_is_ours(const struct runner *runner);

/* Fails unless this boot is the one that reboot_into asked for, with the variant's build. */
int reboot_verify(struct runner *runner, const struct section *variant);

/* Removes the service and the experiment's GRUB entry. */
int reboot_uninstall(struct runner *runner);

/* The same after a failure, which it passes on. */
int reboot_abandon(struct runner *runner);

/* Reboots into the host's default entry. */
int reboot_into_default(struct runner *runner);
