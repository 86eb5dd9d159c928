/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cumulative counters in Prometheus's text format, for node_exporter's textfile collector. */
#pragma once

#include <stdio.h>

#include "model/host.h"
#include "model/summary.h"

struct prometheus {
    struct usage usage; /* Since the start, of the domains that are still known. */
    struct tally host;  /* The same of all there ever were. */
};

void prometheus_init(struct prometheus *prometheus);
void prometheus_free(struct prometheus *prometheus);

/* Adds an interval, and drops the domains that `domains` no longer has. */
void prometheus_add(struct prometheus *prometheus, const struct usage *usage, GHashTable *domains);

/* `summary` is of the prometheus's own usage. */
void prometheus_write(const struct prometheus *prometheus, const struct summary *summary,
                      const struct host *host, FILE *out);

/* Replaces the file. With no summary it only checks that it could. */
int prometheus_export(const struct prometheus *prometheus, const struct summary *summary,
                      const struct host *host, const char *path, bool force);
