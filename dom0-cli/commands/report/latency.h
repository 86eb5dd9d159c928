/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each domain's waits, the worst of them with who had the CPU, and waiting beside an idle CPU. */
#pragma once

#include "commands/report/view.h"

struct view *latency_view(struct analysis *analysis);
