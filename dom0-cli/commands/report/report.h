/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A report on a recording: the request, and the parts that each kind of output works with. */
#pragma once

#include "commands/report/view.h"

/* The first are the values of --by, in order. */
#define SUBJECT_CHOICES "domain|vcpu|cpu|pool|llc|node|reason|tag|slice"
enum subject {
    SUBJECT_DOMAIN,
    SUBJECT_VCPU,
    SUBJECT_CPU,
    SUBJECT_POOL,
    SUBJECT_LLC,
    SUBJECT_NODE,
    SUBJECT_REASON,
    SUBJECT_TAG,
    SUBJECT_SLICE,
    SUBJECT_LATENCY,
    SUBJECT_REWARM,
    SUBJECT_VICTIM
};

struct report_request {
    enum subject subject;
    enum format format;
    struct window window;
    const char *glob, *victim, *misses;
};

int report_write(const char *path, const struct report_request *request, FILE *out);

struct report {
    const struct report_request *request;
    FILE *out;
    struct recording *recording;
    struct analysis analysis;
    struct interval interval;
    GPtrArray *views; /* struct view: each gets every chunk. */
};

/* Makes the view for a subject that is built on slices. NULL if the recording cannot support it. */
struct view *report_add_view(struct report *report, enum subject subject);

/* As interval_next, with the views reading along. */
int report_next_interval(struct report *report);

void report_summary(const struct report *report, enum grouping by, struct summary *summary);

/* "from 1.000 to 3.000 s", and so on. The caller frees it. */
char *report_describe_interval(const struct report *report);

/* For outputs with no place for notes: gives those on loss and on the file to standard error. */
void report_announce_notes(const struct report *report);

int write_slices(struct report *report);
int write_tables(struct report *report);
int write_page(struct report *report);
int write_timeline(struct report *report);
