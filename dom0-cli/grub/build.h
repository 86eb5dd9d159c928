/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A hypervisor, as `make xen` leaves it in a folder. */
#pragma once

#include <stdbool.h>

struct xen_build {
    const char *image;
    const char *id;      /* In lower-case hex. */
    const char *release; /* Such as "4.17"; NULL if the folder does not say. */
};

int xen_build_read(const char *folder, struct xen_build *build);

/* From the build's config: a value without its quotes, or "is not set"; NULL if it does not say. */
const char *xen_build_setting(const struct xen_build *build, const char *name);

/* Whether a string in the hypervisor ends in `text`, in which _ and - are alike, as in boot
 * options. */
bool xen_build_has_string(const struct xen_build *build, const char *text);
