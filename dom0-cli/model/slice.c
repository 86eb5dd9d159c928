/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/slice.h"

const char *end_name(unsigned end)
{
    static const char *const names[] = {
        [XEN_XCMISS_END_PREEMPTED] = "preempted", [XEN_XCMISS_END_YIELDED] = "yielded",
        [XEN_XCMISS_END_BLOCKED] = "blocked",     [XEN_XCMISS_END_PAUSED] = "paused",
        [XEN_XCMISS_END_RUNNING] = "running",
    };
    return names[end];
}

const char *priority_name(unsigned pick)
{
    static const char *const names[XEN_XCMISS_PICK_REASON + 1] = {
        [XEN_XCMISS_PICK_BOOST] = "boost",     [XEN_XCMISS_PICK_UNDER] = "under",
        [XEN_XCMISS_PICK_OVER] = "over",       [XEN_XCMISS_PICK_CREDIT] = "credit",
        [XEN_XCMISS_PICK_TICKLED] = "tickled", [XEN_XCMISS_PICK_YIELD] = "yield",
        [XEN_XCMISS_PICK_RESET] = "reset",
    };
    return names[pick & XEN_XCMISS_PICK_REASON];
}
