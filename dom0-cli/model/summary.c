/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/summary.h"

#include <math.h>

#include "model/fairness.h"

static int compare_rows(const void *left, const void *right)
{
    const struct domain *a = ((const struct row *)left)->domain;
    const struct domain *b = ((const struct row *)right)->domain;

    return a->id != b->id ? a->id - b->id : (a->serial > b->serial) - (a->serial < b->serial);
}

/* A wait that has not ended counts too, or a vCPU that is starved would show none. */
void summary_waits(const struct summary *summary, const struct row *row, enum wait_kind kind,
                   struct histogram *histogram)
{
    for (unsigned i = 0; i < row->vcpu_count; i++) {
        const struct waits *waits = &row->vcpus[i].waits;

        histogram_add_waits(histogram, waits, summary->usage->buckets, kind);
        if (waits->unfinished_ns && (kind == ALL_WAITS || waits->unfinished_woken))
            histogram_add(histogram, waits->unfinished_ns);
    }
}

static void find_latency(const struct summary *summary, struct row *row)
{
    static __thread struct histogram histogram;

    row->has_latency = summary->usage->has_waits;
    for (enum wait_kind kind = 0; row->has_latency && kind < WAIT_KINDS; kind++) {
        summary_waits(summary, row, kind, &histogram);
        histogram_figures(&histogram, row->latency[kind]);
        histogram_clear(&histogram);
    }
}

static int by_pool(const void *left, const void *right)
{
    const struct domain *a = ((const struct row *)left)->domain;
    const struct domain *b = ((const struct row *)right)->domain;

    return (a->share.pool > b->share.pool) - (a->share.pool < b->share.pool);
}

static void find_fairness(struct summary *summary, const GArray *domains)
{
    g_autoptr(GArray) rows = g_array_copy((GArray *)domains);
    struct fairness sums = {0};

    g_array_sort(rows, by_pool);
    array_foreach (const struct row, row, rows) {
        if (row->domain->share.weight)
            fairness_add(&sums, &row->tally);
        if (row + 1 < row_end && !by_pool(row, row + 1))
            continue;

        struct pool_fairness pool = {row->domain->share.pool, fairness_index(&sums)};

        if (!isnan(pool.index))
            g_array_append_val(summary->pools, pool);
        sums = (struct fairness){0};
    }
}

/* Fills in idle and the host, and returns the rows of all domains. */
static GArray *add_up(struct summary *summary, GHashTable *domains)
{
    const GArray *all = summary->usage->vcpus;
    const struct vcpu_usage *vcpus = (const void *)all->data;
    GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(struct row), g_hash_table_size(domains));

    for (guint i = 0; i < all->len;) {
        uint32_t serial = vcpus[i].serial;
        struct row row = {domains_find(domains, serial), ALL_VCPUS, .vcpus = &vcpus[i]};

        for (; i < all->len && vcpus[i].serial == serial; i++, row.vcpu_count++)
            tally_add(&row.tally, &vcpus[i].tally);
        if (serial == IDLE_SERIAL) {
            summary->idle = row;
            continue;
        }
        g_assert(row.domain);
        g_array_append_val(rows, row);
        tally_add(&summary->host.tally, &row.tally);
        summary->host.vcpus = summary->host.vcpus ?: row.vcpus;
        summary->host.vcpu_count += row.vcpu_count;
    }
    for (unsigned i = 0; i < summary->events->count; i++)
        summary->host.tally.counts[i] += summary->idle.tally.counts[i];
    return rows;
}

void summary_init(struct summary *summary, const struct usage *usage,
                  const struct event_set *events, GHashTable *domains, const char *glob,
                  enum grouping by)
{
    guint kept = 0;

    *summary = (struct summary){
        .usage = usage,
        .events = events,
        .glob = glob,
        .by = by,
        .elapsed_ns = usage->elapsed_ns,
        .idle.vcpu = ALL_VCPUS,
        .host.vcpu = ALL_VCPUS,
        .pools = g_array_new(FALSE, FALSE, sizeof(struct pool_fairness)),
    };
    metrics_init(&summary->metrics, events);
    if (domains_link(domains)) {
        usage_init(&summary->joined);
        usage_add(&summary->joined, usage);
        usage_join_guests(&summary->joined, domains);
        summary->usage = &summary->joined;
    }
    summary->domains = add_up(summary, domains);
    find_latency(summary, &summary->host);
    if (usage->has_entitlements)
        find_fairness(summary, summary->domains);
    array_foreach (struct row, row, summary->domains) {
        if (!domain_matches(row->domain, glob))
            continue;
        find_latency(summary, row);
        g_array_index(summary->domains, struct row, kept++) = *row;
    }
    g_array_set_size(summary->domains, kept);
    g_array_sort(summary->domains, compare_rows);
}

void summary_free(struct summary *summary)
{
    g_clear_pointer(&summary->domains, g_array_unref);
    g_clear_pointer(&summary->pools, g_array_unref);
    usage_free(&summary->joined);
}

struct row summary_vcpu_row(const struct summary *summary, const struct row *whole, unsigned index)
{
    const struct vcpu_usage *vcpu = &whole->vcpus[index];
    struct row row = {whole->domain, vcpu->vcpu, vcpu->tally, vcpu, .vcpu_count = 1};

    if (whole->has_latency)
        find_latency(summary, &row);
    return row;
}

GArray *summary_rows(const struct summary *summary)
{
    if (summary->by == BY_DOMAIN)
        return g_array_copy(summary->domains);

    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct row));

    array_foreach (const struct row, whole, summary->domains)
        for (unsigned i = 0; i < whole->vcpu_count; i++) {
            struct row row = summary_vcpu_row(summary, whole, i);

            g_array_append_val(rows, row);
        }
    return rows;
}

static bool has_figure(const struct summary *summary, int figure)
{
    bool is_count = figure >= QUANTITY_FIRST_EVENT && figure < QUANTITY_COUNT;

    if (figure == QUANTITY_WAIT_NS)
        return !summary->from_slices;
    if (is_count || figure <= QUANTITY_MIGRATIONS)
        return true;
    if (summary->from_slices)
        return false;
    if (figure == QUANTITY_ENTITLED_NS || figure == FIGURE_FAIRNESS)
        return summary->usage->has_entitlements;
    return summary->usage->has_waits;
}

static double least_fairness(const struct summary *summary)
{
    double least = NAN;

    array_foreach (const struct pool_fairness, pool, summary->pools)
        least = fmin(least, pool->index);
    return least;
}

double summary_figure(const struct summary *summary, const struct row *row, int figure)
{
    int latency = figure - FIGURE_LATENCY;

    if (!has_figure(summary, figure))
        return NAN;
    if (figure == QUANTITY_ENTITLED_NS && row != &summary->host &&
        !(row->domain && row->domain->share.weight))
        return NAN;
    if (figure < QUANTITY_COUNT)
        return TALLY_AT(&row->tally, figure);
    if (figure == FIGURE_FAIRNESS)
        return row == &summary->host ? least_fairness(summary) : NAN;
    return row->has_latency ? row->latency[latency / LATENCY_FIGURES][latency % LATENCY_FIGURES]
                            : NAN;
}

static int figure_of(const struct term *term, int event)
{
    return term->event ? QUANTITY_FIRST_EVENT + event : term->quantity;
}

bool summary_measures(const struct summary *summary, enum metric metric)
{
    const struct term *numerator = &metric_info[metric].numerator;

    return metric_measured(&summary->metrics, metric) &&
           (numerator->event || has_figure(summary, numerator->quantity));
}

double summary_metric(const struct summary *summary, enum metric metric, const struct row *row)
{
    const struct metric_source *source = &summary->metrics.sources[metric];
    int above = figure_of(&metric_info[metric].numerator, source->numerator);
    int below = figure_of(&metric_info[metric].denominator, source->denominator);

    if (!metric_measured(&summary->metrics, metric))
        return NAN;

    double numerator = summary_figure(summary, row, above);

    switch (below) {
    case PER_NOTHING:
        return metric_of(metric, numerator, 1);
    case PER_NANOSECOND:
        return metric_of(metric, numerator, summary->elapsed_ns);
    case PER_HOST:
        return metric_of(metric, numerator, summary_figure(summary, &summary->host, above));
    default:
        return metric_of(metric, numerator, summary_figure(summary, row, below));
    }
}
