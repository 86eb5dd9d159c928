/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "support/script.h"

#include <math.h>
#include <unistd.h>

#include "base/fail.h"

static void must(int status)
{
    if (status < 0)
        g_error("%s", failure_message());
}

static void name_events(struct event_set *set, unsigned count)
{
    static const char *const names[MAX_EVENTS] = {"llc-misses", "instructions", "r1", "r2",
                                                  "r3",         "r4",           "r5", "r6"};

    set->count = count;
    for (unsigned i = 0; i < count; i++)
        set->events[i] = (struct event){
            .name = names[i],
            .portable = i <= SCRIPT_INSTRUCTIONS ? names[i] : NULL,
            .select = {XEN_XCMISS_SELECT_USR | XEN_XCMISS_SELECT_OS | i},
        };
}

void script_begin(struct script *script, unsigned cpus, unsigned cpus_per_llc, unsigned events,
                  uint64_t max_size)
{
    *script = (struct script){.domains = domains_new(), .host = host_new(), .cpus = cpus};
    script->now_ns = g_new0(uint64_t, cpus);
    name_events(&script->events, events);
    usage_init(&script->usage);
    for (unsigned cpu = 0; cpu < cpus; cpu++) {
        struct host_cpu *entry = host_add_cpu(script->host);

        entry->id = cpu;
        entry->llc = cpu / cpus_per_llc;
    }
    for (unsigned cpu = 0; cpu < cpus; cpu++)
        script_move_cpu(script, cpu, 0, "Pool-0");

    close(g_file_open_tmp("xcmiss-XXXXXX.xcm", &script->path, NULL));
    must(output_open(&script->output, script->path, OUTPUT_STREAM));
    script->writer = writer_open(&script->output, &script->events, script->host, max_size);
    must(script->writer ? 0 : -1);
}

void script_free(struct script *script)
{
    writer_free(script->writer);
    output_discard(&script->output);
    unlink(script->path);
    g_free(script->path);
    g_free(script->now_ns);
    g_hash_table_unref(script->domains);
    host_unref(script->host);
    usage_free(&script->usage);
}

void script_domain(struct script *script, uint32_t serial, uint16_t id, const char *name)
{
    domains_put(script->domains,
                &(struct domain){serial, id, {serial, 0xab}, .name = (char *)name});
}

void script_move_cpu(struct script *script, unsigned cpu, unsigned pool, const char *name)
{
    struct host_pool *entry = (struct host_pool *)host_pool(script->host, pool);

    if (!entry)
        entry = host_add_pool(script->host);
    entry->id = pool;
    entry->name = host_text(script->host, name);
    host_cpu(script->host, cpu)->pool = pool;
}

static struct vcpu_usage *usage_of(struct script *script, uint32_t serial, uint32_t vcpu)
{
    GArray *rows = script->usage.vcpus;
    guint low = 0, high = rows->len;

    while (low < high) {
        guint middle = (low + high) / 2;
        struct vcpu_usage *row = &g_array_index(rows, struct vcpu_usage, middle);

        if (row->serial == serial && row->vcpu == vcpu)
            return row;
        if (row->serial < serial || (row->serial == serial && row->vcpu < vcpu))
            low = middle + 1;
        else
            high = middle;
    }
    g_array_insert_vals(rows, low, &(struct vcpu_usage){.serial = serial, .vcpu = vcpu}, 1);
    return &g_array_index(rows, struct vcpu_usage, low);
}

static void add_wait(struct script *script, struct vcpu_usage *vcpu, const struct slice *slice)
{
    g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(struct wait_bucket));
    uint64_t woken_ns = slice->woken ? slice->wait_ns : 0;
    struct waits wait = {.sum_ns = {slice->wait_ns, woken_ns},
                         .max_ns = {slice->wait_ns, woken_ns}};

    waits_append(&wait, buckets,
                 (struct wait_bucket){wait_bucket_of(slice->wait_ns), {1, slice->woken}});
    vcpu->waits =
        waits_merge(&vcpu->waits, script->usage.buckets, &wait, buckets, script->usage.buckets);
    vcpu->tally.wait_ns += slice->wait_ns;
}

void script_slice(struct script *script, const struct slice *slice)
{
    struct vcpu_usage *vcpu = usage_of(script, slice->serial, slice->vcpu);
    struct tally *tally = &vcpu->tally;

    if (slice->wait_ns)
        add_wait(script, vcpu, slice);

    tally->cpu_ns += slice->end_ns - slice->start_ns;
    tally->switches += slice->end != XEN_XCMISS_END_RUNNING;
    tally->migrations += slice->from_cpu != XEN_XCMISS_NO_CPU;
    for (unsigned i = 0; i < script->events.count; i++)
        tally->counts[i] += slice->counts[i];
    script->now_ns[slice->cpu] = slice->end_ns;
    must(writer_add(script->writer, slice->cpu, script->losing, slice, !script->losing));
}

void script_run(struct script *script, unsigned cpu, uint32_t serial, uint64_t ns,
                uint64_t instructions, uint64_t misses, unsigned end)
{
    script_slice(script, &(struct slice){
                             .start_ns = script->now_ns[cpu],
                             .end_ns = script->now_ns[cpu] + ns,
                             .serial = serial,
                             .vcpu = serial == IDLE_SERIAL ? cpu : 0,
                             .cpu = cpu,
                             .from_cpu = XEN_XCMISS_NO_CPU,
                             .end = end,
                             .counts = {misses, instructions},
                         });
}

void script_checkpoint(struct script *script, const char *end)
{
    uint64_t now_ns = script->checkpoint_ns;

    for (unsigned cpu = 0; cpu < script->cpus; cpu++)
        now_ns = MAX(now_ns, script->now_ns[cpu]);
    script->usage.elapsed_ns = now_ns - script->checkpoint_ns;
    script->usage.has_waits = script->with_waits;
    script->checkpoint_ns = now_ns;
    must(writer_checkpoint(script->writer, &(struct checkpoint){&script->usage, script->domains,
                                                                script->host, end, 0}));
    usage_reset(&script->usage);
    script->usage.has_waits = script->with_waits;
}

char *report_text(const char *path, struct report_request request)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    request.window.to_ns = request.window.to_ns ?: UINT64_MAX;

    int status = report_write(path, &request, out);

    fclose(out);
    if (status < 0)
        g_clear_pointer(&text, free);
    return text;
}

json_t *report_json(const char *path, struct report_request request)
{
    request.format = FORMAT_JSON;

    g_autofree char *text = report_text(path, request);

    if (!text || !request.window.interval_ns)
        return text ? json_loads(text, 0, NULL) : NULL;

    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    json_t *runs = json_array();

    for (char **line = lines; *line; line++)
        json_array_append_new(runs, json_loads(*line, 0, NULL));
    return runs;
}

json_t *report_row(json_t *run, const char *key, const char *field, const char *value)
{
    json_t *rows = json_object_get(run, key);

    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!g_strcmp0(json_string_value(json_object_get(json_array_get(rows, i), field)), value))
            return json_array_get(rows, i);
    return NULL;
}

double row_number(json_t *row, const char *key)
{
    json_t *value =
        json_object_get(row, key) ?: json_object_get(json_object_get(row, "counts"), key);

    if (!value)
        g_error("no row, or no '%s' in it", key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}
