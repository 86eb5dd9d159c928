/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/interval.h"

#include "base/fail.h"
#include "base/process.h"

enum {
    MOST_NAMED = 8
};

void interval_init(struct interval *interval, struct recording *recording, struct window window)
{
    *interval = (struct interval){
        .recording = recording,
        .window = window,
        .reconfigured = g_ptr_array_new_with_free_func(g_free),
        .lost_by_cpu = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
    };
    usage_init(&interval->usage);
}

void interval_free(struct interval *interval)
{
    usage_free(&interval->usage);
    g_array_unref(interval->lost_by_cpu);
    g_ptr_array_unref(interval->reconfigured);
    host_unref(interval->host_at_start);
    host_unref(interval->host_at_end);
}

static uint64_t chunk_middle(const struct recording *recording)
{
    return recording->start_ns + (recording->end_ns - recording->start_ns) / 2;
}

static uint64_t interval_number(const struct interval *interval)
{
    const struct window *window = &interval->window;

    return window->interval_ns
               ? (chunk_middle(interval->recording) - window->from_ns) / window->interval_ns
               : 0;
}

/* Makes the next chunk of the window the current one. */
static int advance(struct interval *interval)
{
    struct recording *recording = interval->recording;

    if (interval->chunk_waiting) {
        interval->chunk_waiting = false;
        return 1;
    }
    while (recording->end_ns < interval->window.to_ns) {
        int status = recording_next_chunk(recording);

        if (status <= 0)
            return status;
        if (recording->end_ns > recording->start_ns &&
            chunk_middle(recording) >= interval->window.from_ns)
            return chunk_middle(recording) < interval->window.to_ns;
    }
    return 0;
}

static void set_host(struct host **slot, struct host *host)
{
    host_ref(host);
    host_unref(*slot);
    *slot = host;
}

static void start_interval(struct interval *interval)
{
    interval->from_ns = interval->recording->start_ns;
    interval->slices = interval->lost = 0;
    interval->topology_changed = false;
    g_ptr_array_set_size(interval->reconfigured, 0);
    interval->count++;
    usage_reset(&interval->usage);
    g_array_set_size(interval->lost_by_cpu, 0);
    set_host(&interval->host_at_start, interval->recording->host_before);
}

static void note_reconfigured(struct interval *interval)
{
    g_autoptr(GPtrArray) names =
        host_reconfigured(interval->recording->host_before, interval->recording->host_after);
    GPtrArray *noted = interval->reconfigured;

    for (guint i = 0; i < names->len && noted->len <= MOST_NAMED; i++)
        if (!g_ptr_array_find_with_equal_func(noted, names->pdata[i], g_str_equal, NULL))
            g_ptr_array_add(noted, g_strdup(names->pdata[i]));
}

static void add_chunk(struct interval *interval)
{
    const struct recording *recording = interval->recording;
    const struct chunk *chunk = &recording->chunk;

    interval->to_ns = recording->end_ns;
    interval->slices += chunk->slices;
    interval->topology_changed |=
        !hosts_agree(recording->host_before, recording->host_after, HOST_TOPOLOGY);
    set_host(&interval->host_at_end, recording->host_after);
    if (recording->host_before != recording->host_after)
        note_reconfigured(interval);
    array_foreach (const struct loss, loss, chunk->losses) {
        g_array_set_size(interval->lost_by_cpu, MAX(interval->lost_by_cpu->len, loss->cpu + 1));
        g_array_index(interval->lost_by_cpu, uint64_t, loss->cpu) += loss->records;
        interval->lost += loss->records;
    }
}

static int fail_empty_window(const struct interval *interval)
{
    const struct recording *recording = interval->recording;

    if (interval->window.from_ns >= recording->duration_ns)
        return fail("--from is past the end: %s holds %.3f s", recording->path,
                    recording->duration_ns / 1e9);
    return fail("the window is too short. A recording stores its totals only at checkpoints, such "
                "as at %.3f and %.3f s, and both ends of the window round to the same one. Widen "
                "the window, or record with a shorter --period",
                recording->start_ns / 1e9, recording->end_ns / 1e9);
}

/* Adding to a total takes as long as the total is, and dead domains pile up in an interval's. */
struct sum {
    struct usage *total, recent;
    uint64_t work; /* The rows that went into adding to `recent`. */
};

static void sum_settle(struct sum *sum)
{
    if (sum->work)
        usage_add(sum->total, &sum->recent);
    usage_reset(&sum->recent);
    sum->work = 0;
}

static void sum_add(struct sum *sum, const struct usage *part)
{
    if (!sum->work && 2 * part->vcpus->len >= sum->total->vcpus->len) {
        usage_add(sum->total, part);
        return;
    }
    usage_add(&sum->recent, part);
    sum->work += 1 + sum->recent.vcpus->len;
    if (sum->work >= sum->total->vcpus->len)
        sum_settle(sum);
}

int interval_next(struct interval *interval, chunk_visitor *visit, void *context)
{
    struct recording *recording = interval->recording;
    int status = advance(interval);

    if (status <= 0)
        return status || interval->count ? status : fail_empty_window(interval);
    start_interval(interval);

    struct sum sum = {.total = &interval->usage};
    uint64_t number = interval_number(interval);

    usage_init(&sum.recent);
    while (status > 0 && interval_number(interval) == number) {
        add_chunk(interval);
        sum_add(&sum, &recording->chunk.usage);
        if (interval->usage.vcpus->len > MAX_RECORDED_DOMAINS)
            status = fail("%s has too many vCPUs for one table: use --interval", recording->path);
        else
            status = visit ? visit(context) : recording_check_batches(recording);
        if (status >= 0)
            status = advance(interval);
    }
    sum_settle(&sum);
    usage_free(&sum.recent);
    interval->chunk_waiting = status > 0;
    return status < 0 ? -1 : 1;
}

char *recording_note(const struct recording *recording)
{
    g_autofree char *reason = NULL;

    switch (recording->ending) {
    case ENDING_AS_ASKED:
        if (!recording->signal)
            return NULL;
        reason = g_strdup_printf("%s cut it short", signal_name(recording->signal));
        break;
    case ENDING_MAX_SIZE:
        reason = g_strdup("it reached its --max-size");
        break;
    case ENDING_CUT_OFF:
        reason = g_strdup("the file was cut off, or is still being written");
        break;
    case ENDING_DAMAGED:
        reason = g_strdup("the rest is damaged");
        break;
    case ENDING_ERROR:
        reason = g_strdup_printf("the recorder failed (%s)", recording->error);
        break;
    }
    return g_strdup_printf("The recording is incomplete after %.3f s: %s.",
                           recording->duration_ns / 1e9, reason);
}

static int compare_losses(const void *left, const void *right)
{
    const struct loss *a = left, *b = right;

    return (a->records < b->records) - (a->records > b->records);
}

char *describe_losses(const GArray *lost_by_cpu)
{

    g_autoptr(GArray) losses = g_array_new(FALSE, FALSE, sizeof(struct loss));
    GString *text = g_string_new("");

    for (guint cpu = 0; cpu < lost_by_cpu->len; cpu++) {
        struct loss loss = {cpu, g_array_index(lost_by_cpu, uint64_t, cpu)};

        if (loss.records)
            g_array_append_val(losses, loss);
    }
    g_array_sort(losses, compare_losses);
    for (guint i = 0; i < MIN(losses->len, MOST_NAMED); i++) {
        const struct loss *loss = &g_array_index(losses, struct loss, i);

        g_string_append_printf(text, "%sCPU %u: %s", i ? "; " : "", loss->cpu,
                               show_count(loss->records).text);
    }
    if (losses->len > MOST_NAMED)
        g_string_append_printf(text, "; and %u more, which 'report --by cpu' lists",
                               losses->len - MOST_NAMED);
    return g_string_free(text, FALSE);
}

char *interval_change_note(const struct interval *interval)
{
    const GPtrArray *names = interval->reconfigured;

    if (!names->len && !interval->topology_changed)
        return NULL;

    GString *note =
        g_string_new("The host changed during this time, so the figures mix before and after: ");

    if (interval->topology_changed)
        g_string_append_printf(note, "its CPUs, pools or scheduler settings%s",
                               names->len ? ", and " : "");
    for (guint i = 0; i < MIN(names->len, MOST_NAMED); i++)
        g_string_append_printf(note, "%s%s", i ? ", " : "the weight, cap, pinning or pool of ",
                               (char *)names->pdata[i]);
    g_string_append(note, names->len > MOST_NAMED ? " and more." : ".");
    g_string_append(note, " Use --from and --to to look at the time before or after the change.");
    return g_string_free(note, FALSE);
}

char *interval_loss_note(const struct interval *interval, bool uses_slices)
{
    if (!interval->lost)
        return NULL;

    g_autofree char *losses = describe_losses(interval->lost_by_cpu);

    return g_strdup_printf(
        "%s of %s records were lost (%s). Totals by domain and vCPU are exact%s.",
        show_count(interval->lost).text, show_count(interval->lost + interval->slices).text, losses,
        uses_slices ? ", but views that need every slice are incomplete" : "");
}

json_t *interval_json(const struct interval *interval, const struct summary *summary,
                      const struct run_view *view)
{
    const struct recording *recording = interval->recording;
    g_autofree char *file_note = recording_note(recording);
    g_autofree char *loss_note = interval_loss_note(interval, view);
    g_autofree char *change_note = interval_change_note(interval);
    const struct run_recording source = {
        .complete = recording->ending == ENDING_AS_ASKED && !recording->signal,
        .topology_changed = interval->topology_changed,
        .duration_ns = recording->duration_ns,
        .from_ns = interval->from_ns,
        .to_ns = interval->to_ns,
        .records = interval->slices,
        .lost = interval->lost,
        .lost_by_cpu = interval->lost_by_cpu,
        .notes = {file_note, loss_note, change_note},
    };
    uint64_t number = interval->window.interval_ns ? interval->count : 0;

    return run_json(&(struct run){summary, interval->host_at_start, interval->host_at_end,
                                  recording->started, number, &source, view, recording->signal});
}
