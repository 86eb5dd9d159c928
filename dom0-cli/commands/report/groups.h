/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the domains ran: their slices, summed by CPU, pool, last-level cache or node. */
#pragma once

#include "commands/report/view.h"

enum group_kind {
    GROUP_CPU,
    GROUP_POOL,
    GROUP_LLC,
    GROUP_NODE
};

struct view *groups_view(const struct analysis *analysis, enum group_kind kind);
