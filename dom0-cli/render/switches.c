/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/switches.h"

#include "base/sort.h"
#include "model/summary.h"
#include "render/append.h"
#include "render/slice_line.h"

enum {
    PREFETCH_DISTANCE = 8
};

struct cpu {
    struct slice_line line; /* The slice that is running, if it has a label. */
    uint64_t time_ns;
};

struct switches {
    struct line_style style;
    GHashTable *domains;
    const char *glob;
    FILE *out;
    GArray *cpus, *lines;
    GArray *order, *spare; /* struct keyed: each line's end, and its index. */
    GHashTable *labels;    /* By serial. */
    GString *text;
    uint64_t prints, lost;
};

static struct label *label_for(const struct switches *switches, const struct domain *domain)
{
    const struct domain *guest = domain ? domains_find(switches->domains, domain->latest) : NULL;
    struct label *label = label_new(domain ? domain->name : IDLE_LABEL, domain ? domain->id : -1,
                                    switches->style.format);

    label->selected = !switches->glob;
    label->selected |= domain && domain_matches(domain, switches->glob);
    label->selected |= guest && domain_matches(guest, switches->glob);
    return label;
}

/* A new name is noticed after each print. */
static struct label *find_label(struct switches *switches, uint32_t serial)
{
    struct label *label = g_hash_table_lookup(switches->labels, GUINT_TO_POINTER(serial));

    if (label && label->checked == switches->prints)
        return label;

    const struct domain *domain = domains_find(switches->domains, serial);

    if (!label || (domain && strcmp(label->name, domain->name) != 0)) {
        label = label_for(switches, domain);
        g_hash_table_insert(switches->labels, GUINT_TO_POINTER(serial), label);
    }
    label->checked = switches->prints;
    return label;
}

static void clear_line(void *data)
{
    g_clear_pointer(&((struct slice_line *)data)->label, label_release);
}

struct switches *switches_new(const struct event_set *events, GHashTable *domains, const char *glob,
                              enum format format, FILE *out)
{
    struct switches *switches = g_new(struct switches, 1);

    *switches = (struct switches){
        .domains = domains,
        .glob = glob,
        .out = out,
        .cpus = g_array_new(FALSE, TRUE, sizeof(struct cpu)),
        .lines = g_array_new(FALSE, FALSE, sizeof(struct slice_line)),
        .order = g_array_new(FALSE, FALSE, sizeof(struct keyed)),
        .spare = g_array_new(FALSE, FALSE, sizeof(struct keyed)),
        .labels = g_hash_table_new_full(NULL, NULL, NULL, label_release),
        .text = g_string_new(NULL),
    };
    g_array_set_clear_func(switches->cpus, clear_line);
    line_style_init(&switches->style, events, format);
    write_line_header(&switches->style, out);
    return switches;
}

void switches_lack_waits(struct switches *switches)
{
    switches->style.lacks_waits = true;
}

void switches_free(struct switches *switches)
{
    array_foreach (struct slice_line, line, switches->lines)
        clear_line(line);
    line_style_free(&switches->style);
    g_hash_table_unref(switches->labels);
    g_string_free(switches->text, TRUE);
    g_array_unref(switches->cpus);
    g_array_unref(switches->lines);
    g_array_unref(switches->order);
    g_array_unref(switches->spare);
    g_free(switches);
}

static void end_line(struct switches *switches, struct slice_line *line)
{
    if (line->label)
        g_array_append_val(switches->lines, *line);
    line->label = NULL;
}

static void begin_line(struct switches *switches, struct slice_line *line,
                       const struct slice *slice)
{
    struct label *label = find_label(switches, slice->serial);

    end_line(switches, line);
    if (label->selected)
        *line = (struct slice_line){g_rc_box_acquire(label), .slice = *slice};
}

static void add_piece(struct switches *switches, struct slice_line *line, const struct slice *piece)
{
    struct slice *slice = &line->slice;

    if (line->label && slice->serial == piece->serial && slice->vcpu == piece->vcpu &&
        slice->end_ns == piece->start_ns) {
        slice->end_ns = piece->end_ns;
        slice->end = piece->end;
        slice->tag = piece->tag;
        for (unsigned i = 0; i < switches->style.events->count; i++)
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
        struct slice_line line = {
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

/* Of the lines that have ended by then. */
static void sort_lines(struct switches *switches, uint64_t time_ns)
{
    const struct slice_line *lines = (const void *)switches->lines->data;
    struct keyed *order = (void *)g_array_set_size(switches->order, switches->lines->len)->data;
    guint count = 0;

    for (guint i = 0; i < switches->lines->len; i++) {
        order[count] = (struct keyed){lines[i].slice.end_ns, i};
        count += lines[i].slice.end_ns <= time_ns;
    }
    g_array_set_size(switches->order, count);
    sort_keyed(&switches->order, &switches->spare);
}

static void keep_later_lines(GArray *lines, uint64_t time_ns)
{
    guint count = 0;

    array_foreach (const struct slice_line, line, lines)
        if (line->slice.end_ns > time_ns)
            g_array_index(lines, struct slice_line, count++) = *line;
    g_array_set_size(lines, count);
}

void switches_print(struct switches *switches, uint64_t time_ns)
{
    struct slice_line *lines = (void *)switches->lines->data;

    sort_lines(switches, time_ns);
    array_foreach (const struct keyed, next, switches->order) {
        const struct slice_line *soon =
            &lines[next[MIN(PREFETCH_DISTANCE, next_end - next - 1)].value];

        __builtin_prefetch(soon);
        __builtin_prefetch(soon->slice.counts + 2);
        __builtin_prefetch(&soon->slice.wait_ns);
        append_line(&switches->style, &lines[next->value], switches->text);
        clear_line(&lines[next->value]);
        write_appended(switches->text, APPENDED_BLOCK, switches->out);
    }
    write_appended(switches->text, 1, switches->out);
    if (switches->order->len < switches->lines->len)
        keep_later_lines(switches->lines, time_ns);
    else
        g_array_set_size(switches->lines, 0);
    /* Those of dead domains would pile up. */
    if (g_hash_table_size(switches->labels) > 2 * g_hash_table_size(switches->domains) + 1)
        g_hash_table_remove_all(switches->labels);
    switches->prints++;
}

uint64_t switches_finish(struct switches *switches)
{
    for (guint cpu = 0; cpu < switches->cpus->len; cpu++)
        end_line(switches, &g_array_index(switches->cpus, struct cpu, cpu).line);
    switches_print(switches, UINT64_MAX);
    return switches->lost;
}
