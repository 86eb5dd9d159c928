/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/summary.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/units.h"

bool domain_matches(const struct domain *domain, const char *glob)
{
    return !glob || !strcmp(glob, domain->name) || !fnmatch(glob, domain->name, 0) ||
           !strcmp(glob, show_integer(domain->id).text);
}

static int compare_rows(const void *left, const void *right)
{
    const struct domain *a = ((const struct row *)left)->domain;
    const struct domain *b = ((const struct row *)right)->domain;

    return a->id != b->id ? a->id - b->id : (a->serial > b->serial) - (a->serial < b->serial);
}

void summary_init(struct summary *summary, const struct usage *usage,
                  const struct event_set *events, GHashTable *domains, const char *glob,
                  enum grouping by)
{
    const struct vcpu_usage *vcpus = (const void *)usage->vcpus->data;

    *summary = (struct summary){
        .events = events,
        .glob = glob,
        .by = by,
        .elapsed_ns = usage->elapsed_ns,
        .domains = g_array_sized_new(FALSE, FALSE, sizeof(struct row), g_hash_table_size(domains)),
        .idle.vcpu = ALL_VCPUS,
    };
    metrics_init(&summary->metrics, events);

    for (guint i = 0; i < usage->vcpus->len;) {
        uint32_t serial = vcpus[i].serial;
        struct row row = {.vcpu = ALL_VCPUS, .vcpus = &vcpus[i]};

        for (; i < usage->vcpus->len && vcpus[i].serial == serial; i++, row.vcpu_count++)
            tally_add(&row.tally, &vcpus[i].tally);
        if (serial == IDLE_SERIAL) {
            summary->idle = row;
            continue;
        }
        tally_add(&summary->host, &row.tally);
        row.domain = domains_find(domains, serial);
        g_assert(row.domain);
        if (domain_matches(row.domain, glob))
            g_array_append_val(summary->domains, row);
    }
    for (unsigned i = 0; i < events->count; i++)
        summary->host.counts[i] += summary->idle.tally.counts[i];
    g_array_sort(summary->domains, compare_rows);
}

void summary_free(struct summary *summary)
{
    g_clear_pointer(&summary->domains, g_array_unref);
}

GArray *summary_rows(const struct summary *summary)
{
    if (summary->by == BY_DOMAIN)
        return g_array_copy(summary->domains);

    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct row));

    array_foreach (const struct row, whole, summary->domains) {
        for (unsigned j = 0; j < whole->vcpu_count; j++) {
            const struct vcpu_usage *vcpu = &whole->vcpus[j];
            struct row row = {whole->domain, vcpu->vcpu, vcpu->tally, vcpu, 1};

            g_array_append_val(rows, row);
        }
    }
    return rows;
}

bool summary_measures(const struct summary *summary, enum metric metric)
{
    return metric_measured(&summary->metrics, metric) &&
           !(metric == METRIC_WAIT && summary->lacks_wait);
}

double summary_metric(const struct summary *summary, enum metric metric, const struct tally *tally)
{
    if (!summary_measures(summary, metric))
        return NAN;
    return metric_value(&summary->metrics, metric, tally, summary->elapsed_ns, &summary->host);
}
