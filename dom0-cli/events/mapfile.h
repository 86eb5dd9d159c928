/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of the vendors' JSON files are for this CPU, by the mapfile.csv that comes with them. */
#pragma once

#include "events/events.h"

/*
 * The files to read for big or for Atom cores; the caller frees the array. `path` is a folder with
 * a mapfile.csv, a folder of JSON files, or one file. Fails if a map says that it is another CPU's.
 */
GPtrArray *mapfile_choose(const char *path, const struct xen_xcmiss_info *pmu, bool atom);
