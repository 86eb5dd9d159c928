/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/switches.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "model/summary.h"
#include "render/append.h"
#include "render/escape.h"

enum {
    NAME_WIDTH = 16,
    COUNT_WIDTH = 10,
};

/* A domain as the lines spell it. It is counted by reference, since a line may outlive the domain.
 */
struct label {
    char *name, *shown; /* As it is, and in the output's format. */
    int id;             /* -1 for idle. */
    bool selected;
};

/* A slice; or, with `lost`, only its CPU and its end. */
struct line {
    struct slice slice;
    uint64_t lost;
    struct label *label;
};

struct cpu {
    struct line line; /* The slice that is running, if it has a label. */
    uint64_t time_ns;
};

struct switches {
    const struct event_set *events;
    GHashTable *domains;
    const char *glob;
    enum format format;
    FILE *out;
    GArray *cpus, *lines;
    GHashTable *labels; /* By serial. */
    GString *text;
    char *event_keys[MAX_EVENTS]; /* For JSON. */
    bool lacks_waits;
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

    const struct label *label = line->label;
    struct shown from = {"-"};

    if (slice->from_cpu != XEN_XCMISS_NO_CPU)
        from = show_integer(slice->from_cpu);
    if (slice->pick & XEN_XCMISS_PICK_STOLEN)
        g_strlcat(from.text, "s", sizeof(from.text));
    fprintf(out, "%5s %s%*s %4u %11s %-7s %-5s %-9s",
            label->id < 0 ? "-" : show_integer(label->id).text, label->shown,
            NAME_WIDTH - (int)MIN(text_width(label->shown), NAME_WIDTH), "", slice->vcpu,
            show_fixed((slice->end_ns - slice->start_ns) / 1e3, 1).text,
            priority_name(slice->pick) ?: "-", from.text, end_name(slice->end));
    for (unsigned i = 0; i < switches->events->count; i++)
        fprintf(out, " %*" PRIu64, count_width(&switches->events->events[i]), slice->counts[i]);
    if (switches->lacks_waits)
        fprintf(out, " %11s %5s\n", "-", "-");
    else
        fprintf(out, " %11s %5u\n", show_fixed(slice->wait_ns / 1e3, 1).text, slice->tag);
}

/* A number after `before`, or `null` in its place. */
static inline void append_field(GString *text, const char *before, bool known, uint64_t value,
                                const char *null)
{
    append(text, before);
    if (known)
        append_integer(text, value);
    else
        append(text, null);
}

static void append_csv(const struct switches *switches, const struct line *line)
{
    const struct slice *slice = &line->slice;
    bool has_waits = !line->lost && !switches->lacks_waits;
    GString *text = switches->text;

    append_integer(text, slice->end_ns);
    append_field(text, ",", true, slice->cpu, "");
    append_field(text, ",", true, line->lost, "");
    if (line->lost) {
        append(text, ",,,,,,,,");
    } else {
        append_field(text, ",", line->label->id >= 0, line->label->id, "");
        append(text, ",");
        append(text, line->label->shown);
        append_field(text, ",", true, slice->vcpu, "");
        append_field(text, ",", true, slice->end_ns - slice->start_ns, "");
        append(text, ",");
        append(text, priority_name(slice->pick) ?: "");
        append_field(text, ",", slice->from_cpu != XEN_XCMISS_NO_CPU, slice->from_cpu, "");
        append(text, slice->pick & XEN_XCMISS_PICK_STOLEN ? ",1," : ",0,");
        append(text, end_name(slice->end));
    }
    for (unsigned i = 0; i < switches->events->count; i++)
        append_field(text, ",", !line->lost, slice->counts[i], "");
    append_field(text, ",", has_waits, slice->wait_ns, "");
    append_field(text, ",", has_waits, slice->tag, "");
    append_field(text, ",", has_waits, slice->woken, "");
    append(text, "\n");
}

static void append_json(const struct switches *switches, const struct line *line)
{
    const struct slice *slice = &line->slice;
    const char *priority = priority_name(slice->pick);
    GString *text = switches->text;

    append_field(text, "{\"time_ns\":", true, slice->end_ns, "");
    append_field(text, ",\"cpu\":", true, slice->cpu, "");
    if (line->lost) {
        append_field(text, ",\"lost\":", true, line->lost, "");
        append(text, "}\n");
        return;
    }
    append_field(text, ",\"id\":", line->label->id >= 0, line->label->id, "null");
    append(text, ",\"name\":");
    append(text, line->label->shown);
    append_field(text, ",\"vcpu\":", true, slice->vcpu, "");
    append_field(text, ",\"cpu_ns\":", true, slice->end_ns - slice->start_ns, "");
    append(text, priority ? ",\"priority\":\"" : ",\"priority\":null");
    append(text, priority ?: "");
    append(text, priority ? "\"" : "");
    append_field(text, ",\"from_cpu\":", slice->from_cpu != XEN_XCMISS_NO_CPU, slice->from_cpu,
                 "null");
    append(text, slice->pick & XEN_XCMISS_PICK_STOLEN ? ",\"stolen\":true" : ",\"stolen\":false");
    append(text, ",\"end\":\"");
    append(text, end_name(slice->end));
    append(text, "\",\"counts\":{");
    for (unsigned i = 0; i < switches->events->count; i++)
        append_field(text, switches->event_keys[i], true, slice->counts[i], "");
    append_field(text, "},\"wait_ns\":", !switches->lacks_waits, slice->wait_ns, "null");
    append_field(text, ",\"tag\":", !switches->lacks_waits, slice->tag, "null");
    if (switches->lacks_waits)
        append(text, ",\"woken\":null}\n");
    else
        append(text, slice->woken ? ",\"woken\":true}\n" : ",\"woken\":false}\n");
}

static void label_clear(void *data)
{
    g_free(((struct label *)data)->name);
    g_free(((struct label *)data)->shown);
}

static void label_release(void *label)
{
    g_rc_box_release_full(label, label_clear);
}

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

static struct label *find_label(struct switches *switches, uint32_t serial)
{
    const struct domain *domain = domains_find(switches->domains, serial);
    struct label *label = g_hash_table_lookup(switches->labels, GUINT_TO_POINTER(serial));
    const char *name = domain ? domain->name : IDLE_LABEL;

    if (label && !strcmp(label->name, name))
        return label;

    const struct domain *guest = domain ? domains_find(switches->domains, domain->latest) : NULL;

    label = g_rc_box_new(struct label);
    *label = (struct label){g_strdup(name), name_in_format(name, switches->format),
                            domain ? domain->id : -1, !switches->glob};
    label->selected |= domain && domain_matches(domain, switches->glob);
    label->selected |= guest && domain_matches(guest, switches->glob);
    g_hash_table_insert(switches->labels, GUINT_TO_POINTER(serial), label);
    return label;
}

static void clear_line(void *data)
{
    g_clear_pointer(&((struct line *)data)->label, label_release);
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
        .labels = g_hash_table_new_full(NULL, NULL, NULL, label_release),
        .text = g_string_new(NULL),
    };
    for (unsigned i = 0; i < events->count; i++) {
        g_autofree char *key = json_quoted(events->events[i].name);

        switches->event_keys[i] = g_strconcat(i ? "," : "", key, ":", NULL);
    }
    g_array_set_clear_func(switches->cpus, clear_line);
    g_array_set_clear_func(switches->lines, clear_line);
    write_header(switches);
    return switches;
}

void switches_lack_waits(struct switches *switches)
{
    switches->lacks_waits = true;
}

void switches_free(struct switches *switches)
{
    for (unsigned i = 0; i < MAX_EVENTS; i++)
        g_free(switches->event_keys[i]);
    g_hash_table_unref(switches->labels);
    g_string_free(switches->text, TRUE);
    g_array_unref(switches->cpus);
    g_array_unref(switches->lines);
    g_free(switches);
}

static void end_line(struct switches *switches, struct line *line)
{
    if (line->label)
        g_array_append_val(switches->lines, *line);
    line->label = NULL;
}

static void begin_line(struct switches *switches, struct line *line, const struct slice *slice)
{
    struct label *label = find_label(switches, slice->serial);

    end_line(switches, line);
    if (label->selected)
        *line = (struct line){*slice, .label = g_rc_box_acquire(label)};
}

static void add_piece(struct switches *switches, struct line *line, const struct slice *piece)
{
    struct slice *slice = &line->slice;

    if (line->label && slice->serial == piece->serial && slice->vcpu == piece->vcpu &&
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
            append_json(switches, line);
        else if (switches->format == FORMAT_CSV)
            append_csv(switches, line);
        else
            write_text(switches, line);
        write_appended(switches->text, APPENDED_BLOCK, switches->out);
    }
    write_appended(switches->text, 1, switches->out);
    /* Those of dead domains would pile up. */
    if (g_hash_table_size(switches->labels) > 2 * g_hash_table_size(switches->domains) + 1)
        g_hash_table_remove_all(switches->labels);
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
