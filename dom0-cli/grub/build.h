/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A hypervisor, as `make xen` leaves it in a folder. */
#pragma once

struct xen_build {
    char *image;
    char *id;      /* In lower-case hex. */
    char *release; /* Such as "4.17"; NULL if the folder does not say. */
};

/* Reads the folder. Call xen_build_clear after a failure too. */
int xen_build_read(const char *folder, struct xen_build *build);
void xen_build_clear(struct xen_build *build);
