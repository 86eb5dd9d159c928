/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A hypervisor, as `make xen` leaves it in a folder. */
#pragma once

struct xen_build {
    const char *image;
    const char *id;      /* In lower-case hex. */
    const char *release; /* Such as "4.17"; NULL if the folder does not say. */
};

int xen_build_read(const char *folder, struct xen_build *build);
