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
    static const char *const names[XEN_XCMISS_PICK_PRIORITY + 1] = {
        [XEN_XCMISS_PICK_BOOST] = "boost",
        [XEN_XCMISS_PICK_UNDER] = "under",
        [XEN_XCMISS_PICK_OVER] = "over",
    };
    return names[pick & XEN_XCMISS_PICK_PRIORITY];
}
