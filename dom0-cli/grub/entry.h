/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text of a GRUB entry that boots one of our builds. */
#pragma once

#include <glib.h>

#include "grub/menu.h"

#define ENTRY_ID_PREFIX "xcmiss-"

/* On dom0's command line, before the entry's name. Linux ignores it. */
#define ENTRY_MARK "xcmiss.entry="

int entry_check_name(const char *name);
int entry_check_xen_args(const char *xen_args);

/* Appends a copy of the host's own entry that loads xcmiss/NAME/xen.gz from beside its Xen. */
void entry_write(GString *out, const struct menu_item *host, const char *name,
                 const char *xen_args);
