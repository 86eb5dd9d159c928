/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/trace/switches.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "model/summary.h"
#include "render/escape.h"

enum {
    NAME_WIDTH = 16,
    COUNT_WIDTH = 10,
};

/* A slice; or, with `lost`, only its CPU and its end. */
struct line {
    struct slice slice;
    uint64_t lost;
    char *name; /* A GRefString, since the domain may be forgotten before the line is printed. */
    int id;     /* -1 for idle. */
};

struct cpu {
    struct line line; /* The slice that is running, if it has a name. */
    uint64_t time_ns;
};

struct switches {
    const struct event_set *events;
    GHashTable *domains;
    const char *glob;
    enum format format;
    FILE *out;
    GArray *cpus, *lines;
    uint64_t lost;
};

static int count_width(const struct event *event)
{
    return MAX(COUNT_WIDTH, strlen(event->name));
}

static void write_header(const struct switches *switches)
{
    const struct event_set *events = switches->events;
    FILE *out = switches->out;

    if (switches->format == FORMAT_TEXT) {
        fprintf(out, "%12s %3s %5s %-*s %4s %11s %-7s %-5s %-9s", "TIME", "CPU", "ID", NAME_WIDTH,
                "NAME", "VCPU", "RAN_US", "PRIO", "FROM", "END");
        for (unsigned i = 0; i < events->count; i++)
            fprintf(out, " %*s", count_width(&events->events[i]), events->events[i].name);
        fprintf(out, " %11s %5s\n", "WAITED_US", "TAG");
    } else if (switches->format == FORMAT_CSV) {
        fputs("time_ns,cpu,lost,id,name,vcpu,cpu_ns,priority,from_cpu,stolen,end", out);
        for (unsigned i = 0; i < events->count; i++) {
            putc(',', out);
            write_csv_text(out, events->events[i].name);
        }
        fputs(",wait_ns,tag,woken\n", out);
    }
}

static void write_text(const struct switches *switches, const struct line *line)
{
    const struct slice *slice = &line->slice;
    FILE *out = switches->out;

    fprintf(out, "%12s %3u ", show_fixed(slice->end_ns / 1e9, 6).text, slice->cpu);
    if (line->lost) {
        fprintf(out, "lost %" PRIu64 " records\n", line->lost);
        return;
    }

    g_autofree char *name = text_printable(line->name);
    struct shown from = {"-"};

    if (slice->from_cpu != XEN_XCMISS_NO_CPU)
        from = show_integer(slice->from_cpu);
    if (slice->pick & XEN_XCMISS_PICK_STOLEN)
        g_strlcat(from.text, "s", sizeof(from.text));
    fprintf(out, "%5s %s%*s %4u %11s %-7s %-5s %-9s",
            line->id < 0 ? "-" : show_integer(line->id).text, name,
            NAME_WIDTH - (int)MIN(text_width(name), NAME_WIDTH), "", slice->vcpu,
            show_fixed((slice->end_ns - slice->start_ns) / 1e3, 1).text,
            priority_name(slice->pick) ?: "-", from.text, end_name(slice->end));
    for (unsigned i = 0; i < switches->events->count; i++)
        fprintf(out, " %*" PRIu64, count_width(&switches->events->events[i]), slice->counts[i]);
    fprintf(out, " %11s %5u\n", show_fixed(slice->wait_ns / 1e3, 1).text, slice->tag);
}

static void write_csv(const struct switches *switches, const struct line *line)
{
    const struct slice *slice = &line->slice;
    FILE *out = switches->out;

    fprintf(out, "%" PRIu64 ",%u,%" PRIu64 ",", slice->end_ns, slice->cpu, line->lost);
    if (line->lost) {
        fputs(",,,,,,,", out);
    } else {
        fprintf(out, "%s,", line->id < 0 ? "" : show_integer(line->id).text);
        write_csv_text(out, line->name);
        fprintf(out, ",%u,%" PRIu64 ",%s,%s,%d,%s", slice->vcpu, slice->end_ns - slice->start_ns,
                priority_name(slice->pick) ?: "",
                slice->from_cpu == XEN_XCMISS_NO_CPU ? "" : show_integer(slice->from_cpu).text,
                !!(slice->pick & XEN_XCMISS_PICK_STOLEN), end_name(slice->end));
    }
    for (unsigned i = 0; i < switches->events->count; i++)
        fprintf(out, ",%s", line->lost ? "" : show_integer(slice->counts[i]).text);
    if (line->lost)
        fputs(",,,\n", out);
    else
        fprintf(out, ",%" PRIu64 ",%u,%d\n", slice->wait_ns, slice->tag, slice->woken);
}

static json_t *line_json(const struct switches *switches, const struct line *line)
{
    const struct slice *slice = &line->slice;

    if (line->lost)
        return json_pack("{sI si sI}", "time_ns", (json_int_t)slice->end_ns, "cpu", slice->cpu,
                         "lost", (json_int_t)line->lost);

    json_t *counts = json_object();

    for (unsigned i = 0; i < switches->events->count; i++)
        json_object_set_new(counts, switches->events->events[i].name,
                            json_integer(slice->counts[i]));
    return json_pack(
        "{sI si so? ss si sI ss? so? sb ss so sI si sb}", "time_ns", (json_int_t)slice->end_ns,
        "cpu", slice->cpu, "id", line->id < 0 ? NULL : json_integer(line->id), "name", line->name,
        "vcpu", slice->vcpu, "cpu_ns", (json_int_t)(slice->end_ns - slice->start_ns), "priority",
        priority_name(slice->pick), "from_cpu",
        slice->from_cpu == XEN_XCMISS_NO_CPU ? NULL : json_integer(slice->from_cpu), "stolen",
        slice->pick & XEN_XCMISS_PICK_STOLEN, "end", end_name(slice->end), "counts", counts,
        "wait_ns", (json_int_t)slice->wait_ns, "tag", slice->tag, "woken", slice->woken);
}

static void clear_line(void *data)
{
    g_clear_pointer(&((struct line *)data)->name, g_ref_string_release);
}

struct switches *switches_new(const struct event_set *events, GHashTable *domains, const char *glob,
                              enum format format, FILE *out)
{
    struct switches *switches = g_new(struct switches, 1);

    *switches = (struct switches){
        .events = events,
        .domains = domains,
        .glob = glob,
        .format = format,
        .out = out,
        .cpus = g_array_new(FALSE, TRUE, sizeof(struct cpu)),
        .lines = g_array_new(FALSE, FALSE, sizeof(struct line)),
    };
    g_array_set_clear_func(switches->cpus, clear_line);
    g_array_set_clear_func(switches->lines, clear_line);
    write_header(switches);
    return switches;
}

void switches_free(struct switches *switches)
{
    g_array_unref(switches->cpus);
    g_array_unref(switches->lines);
    g_free(switches);
}

static void end_line(struct switches *switches, struct line *line)
{
    if (line->name)
        g_array_append_val(switches->lines, *line);
    line->name = NULL;
}

static void begin_line(struct switches *switches, struct line *line, const struct slice *slice)
{
    const struct domain *domain = domains_find(switches->domains, slice->serial);

    end_line(switches, line);
    if (domain ? domain_matches(domain, switches->glob) : !switches->glob)
        *line = (struct line){
            .slice = *slice,
            .name = g_ref_string_new_intern(domain ? domain->name : IDLE_LABEL),
            .id = domain ? domain->id : -1,
        };
}

static void add_piece(struct switches *switches, struct line *line, const struct slice *piece)
{
    struct slice *slice = &line->slice;

    if (line->name && slice->serial == piece->serial && slice->vcpu == piece->vcpu &&
        slice->end_ns == piece->start_ns) {
        slice->end_ns = piece->end_ns;
        slice->end = piece->end;
        slice->tag = piece->tag;
        for (unsigned i = 0; i < switches->events->count; i++)
            slice->counts[i] += piece->counts[i];
    } else {
        begin_line(switches, line, piece);
    }
    if (piece->end != XEN_XCMISS_END_RUNNING)
        end_line(switches, line);
}

int switches_add(void *context, unsigned cpu, uint64_t lost, const struct slice *slices,
                 size_t count)
{
    struct switches *switches = context;

    if (cpu >= switches->cpus->len)
        g_array_set_size(switches->cpus, cpu + 1);

    struct cpu *state = &g_array_index(switches->cpus, struct cpu, cpu);

    if (lost) {
        struct line line = {
            .slice = {.cpu = cpu, .end_ns = count ? slices->start_ns : state->time_ns},
            .lost = lost,
        };

        end_line(switches, &state->line);
        g_array_append_val(switches->lines, line);
        switches->lost += lost;
    }
    for (size_t i = 0; i < count; i++) {
        add_piece(switches, &state->line, &slices[i]);
        state->time_ns = slices[i].end_ns;
    }
    return 0;
}

static int compare_lines(const void *left, const void *right)
{
    const struct line *a = left, *b = right;

    return (a->slice.end_ns > b->slice.end_ns) - (a->slice.end_ns < b->slice.end_ns);
}

void switches_print(struct switches *switches, uint64_t time_ns)
{
    guint count = 0;

    g_array_sort(switches->lines, compare_lines);
    for (; count < switches->lines->len; count++) {
        const struct line *line = &g_array_index(switches->lines, struct line, count);

        if (line->slice.end_ns > time_ns)
            break;
        if (switches->format == FORMAT_JSON)
            write_json_line(switches->out, line_json(switches, line));
        else if (switches->format == FORMAT_CSV)
            write_csv(switches, line);
        else
            write_text(switches, line);
    }
    if (count)
        g_array_remove_range(switches->lines, 0, count);
}

uint64_t switches_finish(struct switches *switches)
{
    for (guint cpu = 0; cpu < switches->cpus->len; cpu++)
        end_line(switches, &g_array_index(switches->cpus, struct cpu, cpu).line);
    switches_print(switches, UINT64_MAX);
    return switches->lost;
}
