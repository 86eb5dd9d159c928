/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/slice_line.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "render/append.h"
#include "render/escape.h"

enum {
    NAME_WIDTH = 16,
    COUNT_WIDTH = 10,
    SPACES_AT_ONCE = 16
};

static char *name_in_format(const char *name, enum format format)
{
    char *text = NULL;
    size_t size;

    if (format != FORMAT_CSV)
        return format == FORMAT_JSON ? json_quoted(name) : text_printable(name);

    FILE *stream = open_memstream(&text, &size);

    write_csv_text(stream, name);
    fclose(stream);
    return text;
}

struct label *label_new(const char *name, int id, enum format format)
{
    struct label *label = g_rc_box_new0(struct label);

    label->name = g_strdup(name);
    label->shown = name_in_format(name, format);
    label->size = strlen(label->shown);
    label->width = format == FORMAT_TEXT ? text_width(label->shown) : 0;
    label->id = id;
    return label;
}

static void label_clear(void *data)
{
    g_free(((struct label *)data)->name);
    g_free(((struct label *)data)->shown);
}

void label_release(void *label)
{
    g_rc_box_release_full(label, label_clear);
}

void line_style_init(struct line_style *style, const struct event_set *events, enum format format)
{
    *style = (struct line_style){.events = events, .format = format};
    for (unsigned i = 0; i < events->count; i++) {
        g_autofree char *key = json_quoted(events->events[i].name);

        style->event_keys[i] = g_strconcat(i ? "," : "", key, ":", NULL);
        style->event_widths[i] = MAX(COUNT_WIDTH, strlen(events->events[i].name));
        style->event_bytes += strlen(style->event_keys[i]) + style->event_widths[i];
    }
}

void line_style_free(struct line_style *style)
{
    for (unsigned i = 0; i < MAX_EVENTS; i++)
        g_free(style->event_keys[i]);
}

void write_line_header(const struct line_style *style, FILE *out)
{
    const struct event_set *events = style->events;

    if (style->format == FORMAT_TEXT) {
        fprintf(out, "%12s %3s %5s %-*s %4s %11s %-7s %-5s %-9s", "TIME", "CPU", "ID", NAME_WIDTH,
                "NAME", "VCPU", "RAN_US", "PRIO", "FROM", "END");
        for (unsigned i = 0; i < events->count; i++)
            fprintf(out, " %*s", style->event_widths[i], events->events[i].name);
        fprintf(out, " %11s %5s\n", "WAITED_US", "TAG");
    } else if (style->format == FORMAT_CSV) {
        fputs("time_ns,cpu,lost,id,name,vcpu,cpu_ns,priority,from_cpu,stolen,end", out);
        for (unsigned i = 0; i < events->count; i++) {
            putc(',', out);
            write_csv_text(out, events->events[i].name);
        }
        fputs(",wait_ns,tag,woken\n", out);
    }
}

/* As many as a column of that width has left. It writes more, which what follows covers. */
static inline char *put_spaces(char *at, size_t used, size_t width)
{
    size_t count = width - MIN(used, width), done = 0;

    do
        memset(at + done, ' ', SPACES_AT_ONCE);
    while ((done += SPACES_AT_ONCE) < count);
    return at + count;
}

/* Moves what was just written, a number, to the right of its column. A space follows. */
static inline char *align_right(char *start, const char *end, size_t width)
{
    char number[INTEGER_ROOM];
    size_t size = end - start;

    memcpy(number, start, sizeof(number));
    start = put_spaces(start, size, width);
    memcpy(start, number, sizeof(number));
    start[size] = ' ';
    return start + size + 1;
}

static inline char *align_left(const char *start, char *end, size_t width)
{
    *end = ' ';
    return put_spaces(end + 1, end - start, width);
}

static inline char *put_column(char *at, uint64_t value, size_t width)
{
    return align_right(at, put_integer(at, value), width);
}

/* Microseconds, with one decimal. */
static inline char *put_time_column(char *at, uint64_t ns)
{
    return align_right(at, put_decimal(at, (ns + 50) / 100, 10), 11);
}

/* A number after `before`, or `null` in its place. */
__attribute__((always_inline)) static inline char *
put_optional(char *at, const char *before, bool known, uint64_t value, const char *null)
{
    return known ? put_field(at, before, value) : stpcpy(stpcpy(at, before), null);
}

static char *put_origin(char *at, const struct slice *slice)
{
    at = put_optional(at, "", slice->from_cpu != XEN_XCMISS_NO_CPU, slice->from_cpu, "-");
    *at = 's';
    return at + !!(slice->pick & XEN_XCMISS_PICK_STOLEN);
}

static char *put_text(const struct line_style *style, const struct slice_line *line, char *at)
{
    const struct slice *slice = &line->slice;
    const struct label *label = line->label;
    uint64_t end_us = (slice->end_ns + NS_PER_US / 2) / NS_PER_US;

    at = align_right(at, put_decimal(at, end_us, G_USEC_PER_SEC), 12);
    at = put_column(at, slice->cpu, 3);
    if (line->lost)
        return stpcpy(put_field(at, "lost ", line->lost), " records\n");
    at = align_right(at, put_optional(at, "", label->id >= 0, label->id, "-"), 5);
    at = stpcpy(stpcpy(at, label->shown), " ");
    at = put_spaces(at, label->width, NAME_WIDTH);
    at = put_column(at, slice->vcpu, 4);
    at = put_time_column(at, slice->end_ns - slice->start_ns);
    at = align_left(at, stpcpy(at, priority_name(slice->pick) ?: "-"), 7);
    at = align_left(at, put_origin(at, slice), 5);
    at = align_left(at, stpcpy(at, end_name(slice->end)), 9);
    for (unsigned i = 0; i < style->events->count; i++)
        at = put_column(at, slice->counts[i], style->event_widths[i]);
    if (style->lacks_waits)
        return stpcpy(at, "          -     -\n");
    at = put_time_column(at, slice->wait_ns);
    at = put_column(at, slice->tag, 5);
    at[-1] = '\n';
    return at;
}

static char *put_csv(const struct line_style *style, const struct slice_line *line, char *at)
{
    const struct slice *slice = &line->slice;
    bool has_waits = !line->lost && !style->lacks_waits;

    at = put_integer(at, slice->end_ns);
    at = put_field(at, ",", slice->cpu);
    at = put_field(at, ",", line->lost);
    if (line->lost) {
        at = stpcpy(at, ",,,,,,,,");
    } else {
        at = put_optional(at, ",", line->label->id >= 0, line->label->id, "");
        at = stpcpy(stpcpy(at, ","), line->label->shown);
        at = put_field(at, ",", slice->vcpu);
        at = put_field(at, ",", slice->end_ns - slice->start_ns);
        at = stpcpy(stpcpy(at, ","), priority_name(slice->pick) ?: "");
        at = put_optional(at, ",", slice->from_cpu != XEN_XCMISS_NO_CPU, slice->from_cpu, "");
        at = stpcpy(at, slice->pick & XEN_XCMISS_PICK_STOLEN ? ",1," : ",0,");
        at = stpcpy(at, end_name(slice->end));
    }
    for (unsigned i = 0; i < style->events->count; i++)
        at = put_optional(at, ",", !line->lost, slice->counts[i], "");
    at = put_optional(at, ",", has_waits, slice->wait_ns, "");
    at = put_optional(at, ",", has_waits, slice->tag, "");
    at = put_optional(at, ",", has_waits, slice->woken, "");
    return stpcpy(at, "\n");
}

static char *put_json(const struct line_style *style, const struct slice_line *line, char *at)
{
    const struct slice *slice = &line->slice;
    const char *priority = priority_name(slice->pick);

    at = put_field(at, "{\"time_ns\":", slice->end_ns);
    at = put_field(at, ",\"cpu\":", slice->cpu);
    if (line->lost)
        return stpcpy(put_field(at, ",\"lost\":", line->lost), "}\n");
    at = put_optional(at, ",\"id\":", line->label->id >= 0, line->label->id, "null");
    at = stpcpy(stpcpy(at, ",\"name\":"), line->label->shown);
    at = put_field(at, ",\"vcpu\":", slice->vcpu);
    at = put_field(at, ",\"cpu_ns\":", slice->end_ns - slice->start_ns);
    if (priority) {
        at = stpcpy(at, ",\"priority\":\"");
        at = stpcpy(stpcpy(at, priority), "\"");
    } else {
        at = stpcpy(at, ",\"priority\":null");
    }
    at = put_optional(at, ",\"from_cpu\":", slice->from_cpu != XEN_XCMISS_NO_CPU, slice->from_cpu,
                      "null");
    at =
        stpcpy(at, slice->pick & XEN_XCMISS_PICK_STOLEN ? ",\"stolen\":true" : ",\"stolen\":false");
    at = stpcpy(stpcpy(at, ",\"end\":\""), end_name(slice->end));
    at = stpcpy(at, "\",\"counts\":{");
    for (unsigned i = 0; i < style->events->count; i++)
        at = put_field(at, style->event_keys[i], slice->counts[i]);
    if (style->lacks_waits)
        return stpcpy(at, "},\"wait_ns\":null,\"tag\":null,\"woken\":null}\n");
    at = put_field(at, "},\"wait_ns\":", slice->wait_ns);
    at = put_field(at, ",\"tag\":", slice->tag);
    return stpcpy(at, slice->woken ? ",\"woken\":true}\n" : ",\"woken\":false}\n");
}

void append_line(const struct line_style *style, const struct slice_line *line, GString *text)
{
    char *at = append_begin(text, style->event_bytes + (line->lost ? 0 : line->label->size));

    if (style->format == FORMAT_JSON)
        at = put_json(style, line, at);
    else if (style->format == FORMAT_CSV)
        at = put_csv(style, line, at);
    else
        at = put_text(style, line, at);
    append_end(text, at);
}
