/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a build was made from, as the file `origin` in its folder says. */
#pragma once

/* Fails, with the cure, if two builds differ in more than the user's changes. */
int origin_check_alike(const char *folder, const char *other_folder);

/* The version of Xen that the build is based on, or NULL. Interned. */
const char *origin_version(const char *folder);

/* The version of the Xen package below `root`, if the build is older than that; or else NULL. */
const char *origin_newer_package(const char *folder, const char *root);
