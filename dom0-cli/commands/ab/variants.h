/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the [variant] sections of a file to the variants that run. */
#pragma once

#include "commands/ab/experiment.h"

/* Expands sweeps and --aa, fills in what [experiment] says, and reads the builds. */
int variants_complete(struct experiment *experiment);
