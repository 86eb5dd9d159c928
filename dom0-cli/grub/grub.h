/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host's GRUB, and our builds in it. A build lies in /boot/xcmiss/NAME, where update-grub does
 * not look for Xen, and its entry in a marked block of /boot/grub/custom.cfg. grub.cfg is only
 * read.
 */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

#include "grub/build.h"

typedef struct grub Grub;

/* `root` is "/" but in tests. One process at a time has it open; others wait. */
struct grub *grub_open(const char *root);
void grub_close(struct grub *grub);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grub, grub_close)

/* Whether the build could be added and booted once. Changes nothing. */
int grub_check(struct grub *grub, const struct xen_build *build);

bool grub_has(const struct grub *grub, const char *name);

/* Adds the build, in place of any of that name. */
int grub_add(struct grub *grub, const char *name, const struct xen_build *build,
             const char *xen_args);
int grub_remove(struct grub *grub, const char *name);

/* Gives every build's entry the host's kernel and boot line as they are now. */
int grub_refresh(struct grub *grub);

/* Chooses it for the next boot only, and refreshes it. */
int grub_once(struct grub *grub, const char *name);

/*
 * {default, inherits, next, running, one_shot_problem, builds: [{name, build_id, xen_args}]}, with
 * null for what does not apply. `next` and `running` are ids of entries.
 */
json_t *grub_status(struct grub *grub);

/* The name of the build whose entry booted this host, or NULL. */
const char *grub_booted_build(const char *root);

/* The file of that build's Xen, or else of the host's own. NULL on failure. */
const char *grub_running_image(const struct grub *grub);

/* GRUB's command that loads the host's own Xen, with its options. NULL on failure. */
const char *grub_host_line(const struct grub *grub);
