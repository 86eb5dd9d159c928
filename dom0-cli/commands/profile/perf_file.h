/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes samples in the format of Linux's perf.data. */
#pragma once

#include "commands/profile/plan.h"
#include "commands/profile/symbols.h"
#include "model/host.h"

struct perf_file;

/* Refuses what perf_file_open would, and changes nothing. */
int perf_file_check(const char *path, bool replace);

/* Borrows the plan and the array of symbol files. */
struct perf_file *perf_file_open(const char *path, bool replace, const struct sampling_plan *plan,
                                 const GPtrArray *symbols);

/* `domain` is NULL for idle. */
int perf_file_add(struct perf_file *file, const struct xen_xcmiss_sample *sample,
                  const struct domain *domain);

/* From then on perf can read what has been added, whatever becomes of this process or the disk. */
int perf_file_checkpoint(struct perf_file *file);

/* Adds the number of lost samples and the names of the event and the host, and frees the file. */
int perf_file_close(struct perf_file *file, uint64_t lost, const struct host *host);
