/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/top/prometheus.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

#define FIRST_WORDS "# HELP xcmiss_"

static const struct counter {
    const char *name, *help;
    enum quantity quantity;
    bool is_time;
} counters[] = {
    {"cpu_seconds_total", "Time that the domain ran.", QUANTITY_CPU_NS, true},
    {"wait_seconds_total", "Time that the domain waited for a CPU.", QUANTITY_WAIT_NS, true},
    {"switches_total", "Times that the domain was taken off a CPU.", QUANTITY_SWITCHES, false},
    {"migrations_total", "Times that the domain moved to another CPU.", QUANTITY_MIGRATIONS, false},
    {"capped_seconds_total", "Time that its cap held the domain back.", QUANTITY_CAPPED_NS, true},
};

void prometheus_init(struct prometheus *prometheus)
{
    *prometheus = (struct prometheus){0};
    usage_init(&prometheus->usage);
}

void prometheus_free(struct prometheus *prometheus)
{
    usage_free(&prometheus->usage);
}

void prometheus_add(struct prometheus *prometheus, const struct usage *usage, GHashTable *domains)
{
    guint kept = 0;

    for (guint i = 0; i < usage->vcpus->len; i++)
        tally_add(&prometheus->host, &g_array_index(usage->vcpus, struct vcpu_usage, i).tally);
    usage_add(&prometheus->usage, usage);
    /* Now, since the domain that a guest has left will soon be forgotten. */
    if (domains_link(domains))
        usage_join_guests(&prometheus->usage, domains);

    struct vcpu_usage *vcpus = (void *)prometheus->usage.vcpus->data;

    for (guint i = 0; i < prometheus->usage.vcpus->len; i++)
        if (vcpus[i].serial == IDLE_SERIAL || domains_find(domains, vcpus[i].serial))
            vcpus[kept++] = vcpus[i];
    g_array_set_size(prometheus->usage.vcpus, kept);
}

static void append_label(GString *labels, const char *name, const char *value)
{
    g_autofree char *safe = text_printable(value ? value : "");

    g_string_append_printf(labels, "%s%s=\"", labels->len ? "," : "", name);
    for (const char *at = safe; *at; at++) {
        if (*at == '\\' || *at == '"')
            g_string_append_c(labels, '\\');
        g_string_append_c(labels, *at);
    }
    g_string_append_c(labels, '"');
}

static void write_typed_family(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, FIRST_WORDS "%s %s\n# TYPE xcmiss_%s %s\n", name, help, name, type);
}

static void write_family(FILE *out, const char *name, const char *help)
{
    write_typed_family(out, name, g_str_has_suffix(name, "_total") ? "counter" : "gauge", help);
}

static void write_host(const struct host *host, FILE *out)
{
    g_autoptr(GString) labels = g_string_new(NULL);

    append_label(labels, "xen_version", host->xen.version);
    append_label(labels, "build_id", host->xen.build_id);
    append_label(labels, "cpu", host->cpu.brand);
    write_family(out, "host_info", "The Xen build and the CPU.");
    fprintf(out, "xcmiss_host_info{%s} 1\n", labels->str);

    write_family(out, "pool_info", "Each CPU pool and its scheduler.");
    array_foreach (const struct host_pool, pool, host->pools) {
        g_string_truncate(labels, 0);
        append_label(labels, "pool", pool->name);
        append_label(labels, "scheduler", pool->scheduler);
        fprintf(out, "xcmiss_pool_info{%s} 1\n", labels->str);
    }
    write_family(out, "update_time_seconds", "When these values were read, in Unix time.");
    fprintf(out, "xcmiss_update_time_seconds %.3f\n", g_get_real_time() / 1e6);
}

/* Of two domains that had one id in turn only the later gets labels, or a series could repeat. */
static GPtrArray *label_rows(const struct summary *summary, const GArray *rows)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    const struct domain *latest = NULL;

    g_ptr_array_set_size(all, rows->len);
    for (guint i = rows->len; i--;) {
        const struct row *row = &g_array_index(rows, struct row, i);

        if (!latest || latest->id != row->domain->id)
            latest = row->domain;
        if (row->domain != latest)
            continue;

        GString *labels = g_string_new(NULL);

        append_label(labels, "domain", latest->name);
        append_label(labels, "id", show_integer(latest->id).text);
        if (summary->by == BY_VCPU)
            append_label(labels, "vcpu", show_integer(row->vcpu).text);
        all->pdata[i] = g_string_free(labels, FALSE);
    }
    return all;
}

static void write_sample(FILE *out, const char *name, const char *labels, const char *more_labels,
                         uint64_t value, bool is_time)
{
    const char *parts[] = {"xcmiss_",   name, "{", labels, *labels && *more_labels ? "," : "",
                           more_labels, "} "};

    for (unsigned i = 0; i < G_N_ELEMENTS(parts); i++)
        fputs_unlocked(parts[i], out);
    fputs_unlocked(is_time ? show_fixed(value / 1e9, 6).text : show_integer(value).text, out);
    putc_unlocked('\n', out);
}

static void write_events(FILE *out, const char *name, const char *labels, const GPtrArray *events,
                         const struct tally *tally)
{
    for (guint i = 0; labels && i < events->len; i++)
        write_sample(out, name, labels, events->pdata[i], tally->counts[i], false);
}

/* The bounds are 2^12 ns, about 4 us, and each fourfold up to 2^32 ns. Our buckets end there too.
 */
static void write_histogram(FILE *out, const char *family, const char *labels,
                            const struct histogram *histogram)
{
    static const char *const bounds[] = {
        "le=\"4.096e-06\"",   "le=\"1.6384e-05\"",  "le=\"6.5536e-05\"",  "le=\"0.000262144\"",
        "le=\"0.001048576\"", "le=\"0.004194304\"", "le=\"0.016777216\"", "le=\"0.067108864\"",
        "le=\"0.268435456\"", "le=\"1.073741824\"", "le=\"4.294967296\""};
    g_autofree char *bucket_name = g_strconcat(family, "_bucket", NULL);
    g_autofree char *sum_name = g_strconcat(family, "_sum", NULL);
    g_autofree char *count_name = g_strconcat(family, "_count", NULL);

    for (unsigned i = 0; i < G_N_ELEMENTS(bounds); i++)
        write_sample(out, bucket_name, labels, bounds[i],
                     histogram_below(histogram, UINT64_C(1) << (12 + 2 * i)), false);
    write_sample(out, bucket_name, labels, "le=\"+Inf\"", histogram->count, false);
    write_sample(out, sum_name, labels, "", histogram->sum_ns, true);
    write_sample(out, count_name, labels, "", histogram->count, false);
}

static void write_waits(FILE *out, const struct summary *summary, const GArray *rows,
                        const GPtrArray *labels)
{
    static const char *const families[WAIT_KINDS][2] = {
        {"latency_seconds", "Waits from runnable to running."},
        {"wakeup_latency_seconds", "Waits from a wake-up to running."}};
    const struct row *row = (const void *)rows->data;
    struct histogram histogram = {0};

    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++) {
        write_typed_family(out, families[kind][0], "histogram", families[kind][1]);
        for (guint i = 0; i < rows->len; i++) {
            for (unsigned j = 0; j < row[i].vcpu_count; j++)
                histogram_add_waits(&histogram, &row[i].vcpus[j].waits, summary->usage->buckets,
                                    kind);
            if (labels->pdata[i])
                write_histogram(out, families[kind][0], labels->pdata[i], &histogram);
            histogram_clear(&histogram);
        }
    }
    write_family(out, "unfinished_wait_seconds", "The longest wait that has not ended yet.");
    for (guint i = 0; i < rows->len; i++) {
        uint64_t longest_ns = 0;

        for (unsigned j = 0; j < row[i].vcpu_count; j++)
            longest_ns = MAX(longest_ns, row[i].vcpus[j].waits.unfinished_ns);
        if (labels->pdata[i])
            write_sample(out, "unfinished_wait_seconds", labels->pdata[i], "", longest_ns, true);
    }
}

void prometheus_write(const struct prometheus *prometheus, const struct summary *summary,
                      const struct host *host, FILE *out)
{
    g_autoptr(GArray) rows = summary_rows(summary);
    g_autoptr(GPtrArray) labels = label_rows(summary, rows);
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);

    for (unsigned i = 0; i < summary->events->count; i++) {
        GString *label = g_string_new(NULL);

        append_label(label, "event", summary->events->events[i].name);
        g_ptr_array_add(events, g_string_free(label, FALSE));
    }

    write_host(host, out);
    write_family(out, "events_total", "Hardware events charged to the domain.");
    for (guint i = 0; i < rows->len; i++)
        write_events(out, "events_total", labels->pdata[i], events,
                     &g_array_index(rows, struct row, i).tally);
    for (const struct counter *counter = counters; counter < counters + G_N_ELEMENTS(counters);
         counter++) {
        write_family(out, counter->name, counter->help);
        for (guint i = 0; i < rows->len; i++)
            if (labels->pdata[i])
                write_sample(out, counter->name, labels->pdata[i], "",
                             TALLY_AT(&g_array_index(rows, struct row, i).tally, counter->quantity),
                             counter->is_time);
    }
    write_waits(out, summary, rows, labels);
    write_family(out, "idle_events_total", "Hardware events on idle CPUs.");
    write_events(out, "idle_events_total", "", events, &summary->idle.tally);
    write_family(out, "idle_seconds_total", "Time that CPUs were idle.");
    fprintf(out, "xcmiss_idle_seconds_total %.6f\n", summary->idle.tally.cpu_ns / 1e9);
    write_family(
        out, "host_events_total",
        "Hardware events of the whole host, including idle CPUs and domains that have ended.");
    write_events(out, "host_events_total", "", events, &prometheus->host);
}

/* Whether we made this file, so that replacing it loses nothing. */
static bool is_ours(const char *path)
{
    char start[sizeof(FIRST_WORDS)];
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    bool ours = file && fgets(start, sizeof(start), file) && !strcmp(start, FIRST_WORDS);

    if (file)
        fclose(file);
    return ours;
}

int prometheus_export(const struct prometheus *prometheus, const struct summary *summary,
                      const struct host *host, const char *path, bool force)
{
    bool replace = force || (path && is_ours(path));
    struct output output;

    if (output_open(&output, path, replace ? OUTPUT_REPLACE : 0) < 0)
        return -1;
    if (summary)
        prometheus_write(prometheus, summary, host, output.stream);

    int result = summary ? output_commit(&output) : 0;

    output_discard(&output);
    return result;
}
