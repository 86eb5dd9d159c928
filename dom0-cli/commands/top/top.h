/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of one xcmiss top. */
#pragma once

#include "base/file.h"
#include "base/measurement.h"
#include "commands/top/prometheus.h"
#include "commands/top/screen.h"
#include "session/monitor.h"

struct top {
    const char *events, *glob, *path;
    uint64_t delay_ns, iterations;
    enum format format;
    int by;
    bool batch, force, full_names;

    struct monitor *monitor;
    struct measurement measurement;
    int wake_fd;
    gint64 began;
    struct usage usage;
    uint64_t intervals;

    struct host *host;
    char *heading;
    gint64 host_expires;
    bool heading_printed;

    struct output output;
    struct rows rows;
    struct places *places;
    struct past *past;
    struct screen *screen; /* NULL in batch mode. */
    struct prometheus prometheus;
    bool export_failing;
};

/* Prints an interval as text, JSON or CSV. */
int batch_print(struct top *top, const struct summary *summary);
