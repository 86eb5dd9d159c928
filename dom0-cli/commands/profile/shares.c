/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/profile/shares.h"

#include "base/array.h"
#include "base/fail.h"
#include "base/json.h"
#include "render/table.h"

struct share {
    uint64_t samples, in_xen;
};

void shares_init(struct shares *shares, const struct sampling_plan *plan)
{
    *shares = (struct shares){plan, g_hash_table_new_full(NULL, NULL, NULL, g_free), {0}};
}

void shares_free(struct shares *shares)
{
    g_hash_table_unref(shares->by_serial);
}

void shares_add(struct shares *shares, const struct xen_xcmiss_sample *sample)
{
    struct share *share = g_hash_table_lookup(shares->by_serial, GUINT_TO_POINTER(sample->serial));

    if (!share) {
        share = g_new0(struct share, 1);
        g_hash_table_insert(shares->by_serial, GUINT_TO_POINTER(sample->serial), share);
    }
    share->samples++;
    share->in_xen += sample->mode == XEN_XCMISS_MODE_XEN;
}

static struct share share_of(const struct shares *shares, const struct row *row)
{
    uint32_t serial = row->domain ? row->domain->serial : IDLE_SERIAL;
    const struct share *share = g_hash_table_lookup(shares->by_serial, GUINT_TO_POINTER(serial));

    return share ? *share : (struct share){0};
}

static void add_to_sum(void *serial G_GNUC_UNUSED, void *value, void *data)
{
    const struct share *share = value;
    struct share *sum = data;

    sum->samples += share->samples;
    sum->in_xen += share->in_xen;
}

static int by_samples(const void *a, const void *b, void *shares)
{
    uint64_t first = share_of(shares, a).samples, second = share_of(shares, b).samples;

    return (first < second) - (first > second);
}

struct table_context {
    struct table *table;
    uint64_t period, all;
    int event; /* In a tally; -1 if the session does not count it. */
};

static void add_row(const struct table_context *context, const struct row *row, const char *label,
                    struct share share)
{
    struct table *table = context->table;

    if (row->domain)
        table_id(table, row->domain->id);
    else
        table_null(table);
    table_text(table, row->domain ? row->domain->name : label);
    table_count(table, share.samples);
    table_real(table, 100.0 * share.samples / context->all, 1);
    table_real(table, 100.0 * share.in_xen / share.samples, 1);
    table_count(table, share.samples * context->period);
    if (context->event < 0)
        table_null(table);
    else
        table_count(table, row->tally.counts[context->event]);
}

static struct table *build_table(const struct shares *shares, const struct summary *summary,
                                 struct share sum)
{
    struct table_context context = {table_new(), shares->plan->period, sum.samples,
                                    plan_find_event(shares->plan, summary->events)};
    g_autoptr(GArray) rows = summary_rows(summary);

    table_column(context.table, "id", "ID", ALIGN_RIGHT);
    table_column(context.table, "name", "NAME", ALIGN_LEFT);
    table_column(context.table, "samples", "SAMPLES", ALIGN_RIGHT);
    table_column(context.table, "share_percent", "SHARE%", ALIGN_RIGHT);
    table_column(context.table, "xen_percent", "XEN%", ALIGN_RIGHT);
    table_column(context.table, "estimated", "ESTIMATED", ALIGN_RIGHT);
    table_column(context.table, "counted", "COUNTED", ALIGN_RIGHT);
    g_array_sort_with_data(rows, by_samples, (void *)shares);
    array_foreach (const struct row, row, rows)
        add_row(&context, row, NULL, share_of(shares, row));
    add_row(&context, &summary->idle, IDLE_LABEL, share_of(shares, &summary->idle));
    add_row(&context, &summary->host, HOST_LABEL, sum);
    return context.table;
}

static json_t *shares_json(const struct shares *shares, const struct table *table,
                           const struct summary *summary, const struct host *host)
{
    json_t *domains = table_json(table);
    size_t count = json_array_size(domains) - 2;
    json_t *result = json_pack(
        "{si ss sI sf sI sI sI so sO sO so}", "schema", 1, "event", shares->plan->event.name,
        "period", (json_int_t)shares->plan->period, "seconds", summary->elapsed_ns / 1e9, "lost",
        (json_int_t)shares->losses.lost, "throttles", (json_int_t)shares->losses.throttles,
        "throttled_ns", (json_int_t)shares->losses.throttled_ns, "domains", domains, "idle",
        json_array_get(domains, count), "total", json_array_get(domains, count + 1), "host",
        host_to_json(host, HOST_WHOLE));

    json_array_remove(domains, count + 1);
    json_array_remove(domains, count);
    return result;
}

void shares_write(const struct shares *shares, const struct summary *summary,
                  const struct host *host, enum format format, FILE *out)
{
    const struct xen_xcmiss_sampling_losses *losses = &shares->losses;
    struct share sum = {0};

    g_hash_table_foreach(shares->by_serial, add_to_sum, &sum);

    g_autoptr(Table) table = build_table(shares, summary, sum);
    g_autofree char *heading = host_heading(host);

    if (format == FORMAT_TEXT)
        fprintf(out, "%s\nOne sample in %s %s over %.3f s: %s lost, %s throttles\n\n", heading,
                show_count(shares->plan->period).text, shares->plan->event.name,
                summary->elapsed_ns / 1e9, show_count(losses->lost).text,
                show_count(losses->throttles).text);
    if (format == FORMAT_JSON)
        write_json(out, shares_json(shares, table, summary, host));
    else
        table_write(table, format, out);
    fflush(out);

    if (losses->throttles)
        notice("sampling was throttled for %.3f s of CPU time, so the busiest code has too few "
               "samples: raise -c",
               losses->throttled_ns / 1e9);
    if (losses->lost)
        notice("%s samples were lost before xcmiss could fetch them: raise -c, or give dom0 more "
               "CPU time",
               show_count(losses->lost).text);
    if (!sum.samples)
        notice("there are no samples: lower -c, or profile for longer");
}
