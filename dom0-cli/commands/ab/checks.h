/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that can be found wrong with an experiment before it has changed or rebooted anything. */
#pragma once

#include "commands/ab/experiment.h"
#include "session/probe.h"

/* `probe` is of the host that will run it, or NULL if that is another machine. */
int checks_run(const struct experiment *experiment, const struct probe *probe);
