/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/period.h"

#include "base/fail.h"

void period_init(struct period *period, struct recording *recording, struct window window)
{
    *period = (struct period){
        .recording = recording,
        .window = window,
        .lost_by_cpu = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
    };
    usage_init(&period->usage);
}

void period_free(struct period *period)
{
    usage_free(&period->usage);
    g_array_unref(period->lost_by_cpu);
    host_unref(period->host_at_start);
    host_unref(period->host_at_end);
}

static uint64_t chunk_middle(const struct recording *recording)
{
    return recording->start_ns + (recording->end_ns - recording->start_ns) / 2;
}

static uint64_t interval_number(const struct period *period)
{
    const struct window *window = &period->window;

    return window->interval_ns
               ? (chunk_middle(period->recording) - window->from_ns) / window->interval_ns
               : 0;
}

/* Makes the next chunk of the window the current one. */
static int advance(struct period *period)
{
    struct recording *recording = period->recording;

    if (period->chunk_waiting) {
        period->chunk_waiting = false;
        return 1;
    }
    while (recording->end_ns < period->window.to_ns) {
        int status = recording_next_chunk(recording);

        if (status <= 0)
            return status;
        if (recording->end_ns > recording->start_ns &&
            chunk_middle(recording) >= period->window.from_ns)
            return chunk_middle(recording) < period->window.to_ns;
    }
    return 0;
}

static void set_host(struct host **slot, struct host *host)
{
    host_ref(host);
    host_unref(*slot);
    *slot = host;
}

static void start_period(struct period *period)
{
    period->from_ns = period->recording->start_ns;
    period->slices = period->lost = 0;
    period->topology_changed = false;
    period->count++;
    usage_reset(&period->usage);
    g_array_set_size(period->lost_by_cpu, 0);
    set_host(&period->host_at_start, period->recording->host_before);
}

static void add_chunk(struct period *period)
{
    const struct recording *recording = period->recording;
    const struct chunk *chunk = &recording->chunk;

    period->to_ns = recording->end_ns;
    period->slices += chunk->slices;
    period->topology_changed |=
        !hosts_agree(recording->host_before, recording->host_after, HOST_TOPOLOGY);
    set_host(&period->host_at_end, recording->host_after);
    for (guint i = 0; i < chunk->losses->len; i++) {
        const struct loss *loss = &g_array_index(chunk->losses, struct loss, i);

        g_array_set_size(period->lost_by_cpu, MAX(period->lost_by_cpu->len, loss->cpu + 1));
        g_array_index(period->lost_by_cpu, uint64_t, loss->cpu) += loss->records;
        period->lost += loss->records;
    }
}

static int fail_empty_window(const struct period *period)
{
    const struct recording *recording = period->recording;

    if (period->window.from_ns >= recording->duration_ns)
        return fail("--from is past the end: %s holds %.3f s", recording->path,
                    recording->duration_ns / 1e9);
    return fail("the window is too short: totals are exact only between checkpoints, such as at "
                "%.3f and %.3f s. Widen it, or record with a shorter --period",
                recording->start_ns / 1e9, recording->end_ns / 1e9);
}

int period_next(struct period *period, chunk_visitor *visit, void *context)
{
    struct recording *recording = period->recording;
    int status = advance(period);

    if (status <= 0)
        return status || period->count ? status : fail_empty_window(period);
    start_period(period);

    /* Adding to a sum takes as long as the sum is, and dead domains pile up in the period's. */
    struct usage recent;
    uint64_t number = interval_number(period), work = 0;

    usage_init(&recent);
    while (status > 0 && interval_number(period) == number) {
        add_chunk(period);
        usage_add(&recent, &recording->chunk.usage);
        work += recent.vcpus->len;
        if (work >= period->usage.vcpus->len) {
            usage_add(&period->usage, &recent);
            usage_reset(&recent);
            work = 0;
        }
        if (period->usage.vcpus->len > MAX_RECORDED_DOMAINS)
            status = fail("%s has too many vCPUs for one table: use --interval", recording->path);
        else
            status = visit ? visit(context) : recording_check_batches(recording);
        if (status >= 0)
            status = advance(period);
    }
    usage_add(&period->usage, &recent);
    usage_free(&recent);
    period->chunk_waiting = status > 0;
    return status < 0 ? -1 : 1;
}

char *recording_note(const struct recording *recording)
{
    g_autofree char *reason = NULL;

    switch (recording->ending) {
    case ENDING_AS_ASKED:
        return NULL;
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

char *period_loss_note(const struct period *period, bool uses_slices)
{
    if (!period->lost)
        return NULL;

    g_autofree char *losses = describe_losses(period->lost_by_cpu);

    return g_strdup_printf(
        "%s of %s records were lost (%s). Totals by domain and vCPU are exact%s.",
        show_count(period->lost).text, show_count(period->lost + period->slices).text, losses,
        uses_slices ? ", but views built on slices are incomplete" : "");
}

json_t *period_json(const struct period *period, const struct summary *summary,
                    const struct run_view *view)
{
    const struct recording *recording = period->recording;
    g_autofree char *file_note = recording_note(recording);
    g_autofree char *loss_note = period_loss_note(period, view);
    const struct run_recording source = {
        .complete = recording->ending == ENDING_AS_ASKED,
        .topology_changed = period->topology_changed,
        .duration_ns = recording->duration_ns,
        .from_ns = period->from_ns,
        .to_ns = period->to_ns,
        .records = period->slices,
        .lost = period->lost,
        .lost_by_cpu = period->lost_by_cpu,
        .notes = {file_note, loss_note},
    };
    uint64_t number = period->window.interval_ns ? period->count : 0;

    return run_json(&(struct run){summary, period->host_at_start, period->host_at_end,
                                  recording->started, number, &source, view});
}
