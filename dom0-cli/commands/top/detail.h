/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The page for one domain: its vCPUs, its waits, and who shares its cache. */
#pragma once

#include "commands/top/past.h"
#include "commands/top/rows.h"

/* Printable lines, or NULL if the rows no longer have the domain. The caller frees them. */
char **detail_lines(const struct rows *rows, const struct past *past, uint32_t serial);
