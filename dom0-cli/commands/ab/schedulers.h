/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a variant gets the scheduler that it asks for. */
#pragma once

#include "commands/ab/experiment.h"
#include "model/host.h"

/* As its measurement begins. */
int schedulers_check_running(const struct experiment *experiment, const struct section *variant,
                             const struct host *host);

/* Whether Xen has schedulers with the names in `scheduler` and in the boot option sched. */
int schedulers_check_names(const struct section *variant);

/* Before it boots with its options after `host_line`, which is NULL if it is not known. */
int schedulers_check_boot(const struct experiment *experiment, const struct section *variant,
                          const char *host_line);
