/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One line of trace or report --by slice, as text, CSV or JSON. */
#pragma once

#include <stdio.h>

#include "base/format.h"
#include "model/slice.h"
#include "model/usage.h"

/* A domain as the lines spell it. It is counted by reference, since a line may outlive it. */
struct label {
    char *name, *shown; /* As it is, and in the output's format. */
    size_t size;        /* Of `shown`. */
    unsigned width;
    int id; /* -1 for idle. */
    bool selected;
    uint64_t checked; /* For its owner: when it last agreed with the domain. */
};

struct label *label_new(const char *name, int id, enum format format);
void label_release(void *label);

/* A slice; or, with `lost`, only its CPU and its end. */
struct slice_line {
    struct label *label;
    uint64_t lost;
    struct slice slice;
};

struct line_style {
    const struct event_set *events;
    enum format format;
    bool lacks_waits;
    char *event_keys[MAX_EVENTS];      /* For JSON. */
    unsigned event_widths[MAX_EVENTS]; /* For text. */
    size_t event_bytes;
};

void line_style_init(struct line_style *style, const struct event_set *events, enum format format);
void line_style_free(struct line_style *style);

void write_line_header(const struct line_style *style, FILE *out);
void append_line(const struct line_style *style, const struct slice_line *line, GString *text);
