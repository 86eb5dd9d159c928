/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Guests that an experiment's file does not name, which a reboot would end or start. */
#pragma once

#include "commands/ab/runner.h"

/* Fails if Debian's xendomains would start one after a reboot. `root` is "/" but in tests. */
int guests_check_autostart(const struct experiment *experiment, const char *root);

/* Fails if one runs. With `but_autostart`, those that xendomains starts, and so also saves, may. */
int guests_check_running(struct runner *runner, bool but_autostart);
