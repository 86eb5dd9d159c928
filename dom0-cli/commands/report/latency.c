/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/latency.h"

#include <math.h>

#include "analysis/occupancy.h"

enum {
    WORST_WAITS = 10,
    NAMED_HOLDERS = 3,
    /* The columns of the distribution end at 2^12 ns, about 4 us, and at each fourfold of that. */
    FIRST_BOUND_BITS = 12,
    BOUNDS = 10,
};

struct wait {
    uint64_t end_ns, ns;
    uint32_t who;
    uint16_t cpu;
    bool woken;
};

struct worst {
    struct wait wait;
    const struct analysed_domain *domain;
    uint16_t vcpu;
    bool unfinished;
    uint64_t idle_ns;
    GArray *holders;
};

struct latency {
    struct view view;
    struct analysis *analysis;
    struct occupancy *occupancy;
    GArray *waits; /* struct wait, of this chunk. */
    bool in_chunk;
    GArray *idle_ns;       /* uint64_t, by domain: its waiting beside an idle CPU. */
    GHashTable *last_cpus; /* From a vCPU's key to 1 + the CPU that it last began on. */
    GHashTable *described; /* From a domain's id to its struct host_domain in `host`. */
    struct host *host;
    GArray *worst; /* struct worst, the longest first. */
};

static void begin_chunk(struct latency *latency)
{
    if (!latency->in_chunk)
        occupancy_begin_chunk(latency->occupancy);
    latency->in_chunk = true;
}

static int take_batch(struct view *view, const struct batch *batch)
{
    struct latency *latency = (struct latency *)view;
    guint count = latency->waits->len;
    size_t at = 0;

    begin_chunk(latency);
    occupancy_add(latency->occupancy, batch);
    g_array_set_size(latency->waits, count + batch->count);
    for (const struct stretch *stretch = batch->stretches;
         stretch < batch->stretches + batch->stretch_count; stretch++) {
        uint64_t now_ns = stretch->start_ns;

        for (size_t end = at + stretch->count; at < end; now_ns += batch->duration_ns[at++]) {
            struct wait wait = {now_ns, batch_wait_ns(batch, at), batch->who[at], stretch->cpu,
                                batch_woken(batch, at)};

            g_array_index(latency->waits, struct wait, count) = wait;
            count += wait.ns && view->analysis->vcpus[wait.who].role == ROLE_SELECTED;
        }
    }
    g_array_set_size(latency->waits, count);
    return 0;
}

/* A domain that ended during the chunk is still found, as the host was before it. */
static void follow_host(struct latency *latency)
{
    const struct recording *recording = latency->analysis->recording;

    if (latency->host == recording->host_before && latency->host == recording->host_after)
        return;
    g_hash_table_remove_all(latency->described);
    array_foreach (struct host_domain, domain, recording->host_before->domains)
        g_hash_table_insert(latency->described, GINT_TO_POINTER(domain->id), domain);
    array_foreach (struct host_domain, domain, recording->host_after->domains)
        g_hash_table_insert(latency->described, GINT_TO_POINTER(domain->id), domain);
    host_unref(latency->host);
    latency->host =
        recording->host_before == recording->host_after ? host_ref(recording->host_after) : NULL;
}

/* Where the vCPU's affinity is unknown, `cpu` is the one CPU that it surely could use. */
static struct idle_times *idle_times_for(struct latency *latency, uint32_t serial, unsigned vcpu,
                                         unsigned cpu)
{
    const struct domain *domain = domains_find(latency->analysis->recording->domains, serial);
    const struct host_domain *described =
        g_hash_table_lookup(latency->described, GINT_TO_POINTER(domain->id));
    const char *affinity = NULL;

    if (described && vcpu < array_length(described->vcpus))
        affinity = g_array_index(described->vcpus, struct host_vcpu, vcpu).hard;
    if (affinity)
        return occupancy_idle_times(latency->occupancy, described->pool, affinity);
    return occupancy_idle_times(latency->occupancy, UNKNOWN, show_integer(cpu).text);
}

static uint64_t start_of(const struct wait *wait)
{
    return wait->end_ns - MIN(wait->ns, wait->end_ns);
}

static void count_wait(struct latency *latency, struct worst *worst, const struct idle_times *times)
{
    const struct wait *wait = &worst->wait;
    GArray *list = latency->worst;
    guint at = list->len;

    worst->idle_ns = idle_between(times, start_of(wait), wait->end_ns);
    g_array_index(latency->idle_ns, uint64_t, worst->domain->index) += worst->idle_ns;
    while (at && g_array_index(list, struct worst, at - 1).wait.ns < wait->ns)
        at--;
    if (at == WORST_WAITS)
        return;
    g_array_insert_vals(list, at, worst, 1);
    g_array_set_size(list, MIN(list->len, WORST_WAITS));
}

/* Not as each joins the list, since most soon leave it again. */
static void find_holders(struct latency *latency)
{
    array_foreach (struct worst, worst, latency->worst)
        if (!worst->holders)
            worst->holders = occupancy_holders(latency->occupancy, worst->wait.cpu,
                                               start_of(&worst->wait), worst->wait.end_ns);
}

static int end_chunk(struct view *view)
{
    struct latency *latency = (struct latency *)view;
    const struct analysed_vcpu *vcpus = view->analysis->vcpus;
    const GArray *ids = view->analysis->recording->chunk.vcpus;
    struct seen {
        const struct idle_times *times;
        const struct wait *last;
    };
    struct seen *seen = g_new0(struct seen, ids->len);

    begin_chunk(latency);
    follow_host(latency);
    g_array_set_size(latency->idle_ns, view->analysis->domains->len);
    array_foreach (const struct wait, wait, latency->waits) {
        const struct vcpu_id *id = &g_array_index(ids, struct vcpu_id, wait->who);
        struct seen *vcpu = &seen[wait->who];

        if (!vcpu->last)
            vcpu->times = idle_times_for(latency, id->serial, id->vcpu, wait->cpu);
        if (!vcpu->last || wait->end_ns > vcpu->last->end_ns)
            vcpu->last = wait;
        count_wait(latency, &(struct worst){*wait, vcpus[wait->who].domain, .vcpu = id->vcpu},
                   vcpu->times);
    }
    for (guint who = 0; who < ids->len; who++)
        if (seen[who].last)
            g_hash_table_insert(latency->last_cpus, GSIZE_TO_POINTER(vcpus[who].key),
                                GUINT_TO_POINTER(seen[who].last->cpu + 1));
    g_free(seen);
    find_holders(latency);
    g_array_set_size(latency->waits, 0);
    latency->in_chunk = false;
    return 0;
}

/* They are in the totals, and in no slice. The CPU of each is taken to be its last. */
static void count_unfinished(struct latency *latency, const struct interval *interval)
{
    array_foreach (const struct vcpu_usage, vcpu, interval->usage.vcpus) {
        const struct analysed_domain *domain = analysis_domain(latency->analysis, vcpu->serial);
        void *key = GSIZE_TO_POINTER(analysis_vcpu_key(vcpu->serial, vcpu->vcpu));
        uint16_t cpu = GPOINTER_TO_UINT(g_hash_table_lookup(latency->last_cpus, key)) - 1;
        struct wait wait = {interval->to_ns, vcpu->waits.unfinished_ns, 0, cpu,
                            vcpu->waits.unfinished_woken};

        if (!wait.ns || domain->role != ROLE_SELECTED)
            continue;
        g_array_set_size(latency->idle_ns, latency->analysis->domains->len);
        count_wait(latency, &(struct worst){wait, domain, vcpu->vcpu, .unfinished = true},
                   idle_times_for(latency, vcpu->serial, vcpu->vcpu, cpu));
    }
    find_holders(latency);
}

static void time_cell(struct table *table, double ns)
{
    table_shown(table, ns, show_ns(ns).text);
}

static void domain_columns(struct table *table)
{
    table_column(table, "id", "ID", ALIGN_RIGHT);
    table_column(table, "name", "NAME", ALIGN_LEFT);
}

static void domain_cells(struct table *table, const struct domain *domain)
{
    table_id(table, domain->id);
    table_text(table, domain->name);
}

static void write_domains(struct latency *latency, struct view_output *output)
{
    enum metric first = metric_with_key("latency_count"),
                end = first + WAIT_KINDS * LATENCY_FIGURES;
    enum metric wakeups = first + LATENCY_FIGURES;
    struct table *table = output->table;

    domain_columns(table);
    for (enum metric metric = first; metric < end; metric++) {
        bool shown = metric <= wakeups || metric == wakeups + LATENCY_P99;

        table_column(table, metric_info[metric].key, shown ? metric_info[metric].heading : NULL,
                     ALIGN_RIGHT);
    }
    table_column(table, "idle_wait_ns", "BESIDE IDLE", ALIGN_RIGHT);
    array_foreach (const struct row, row, output->summary->domains) {
        unsigned index = analysis_domain(latency->analysis, row->domain->serial)->index;

        view_row(output);
        domain_cells(table, row->domain);
        for (enum metric metric = first; metric < end; metric++) {
            double value = summary_metric(output->summary, metric, row);

            table_shown(table, value, metric_shown(metric, value).text);
        }
        time_cell(table, index < latency->idle_ns->len
                             ? g_array_index(latency->idle_ns, uint64_t, index)
                             : 0);
    }
}

static void write_distribution(const struct summary *summary, struct table *table)
{
    struct histogram histogram = {0};

    domain_columns(table);
    for (unsigned i = 0; i < BOUNDS; i++) {
        uint64_t bound = UINT64_C(1) << (FIRST_BOUND_BITS + 2 * i);
        g_autofree char *key = g_strconcat("below_", show_integer(bound).text, "_ns", NULL);
        g_autofree char *heading = g_strconcat("<", show_ns(bound).text, NULL);

        table_column(table, key, heading, ALIGN_RIGHT);
    }
    table_column(table, "longer", "LONGER", ALIGN_RIGHT);
    array_foreach (const struct row, row, summary->domains) {
        uint64_t before = 0;

        summary_waits(summary, row, ALL_WAITS, &histogram);
        domain_cells(table, row->domain);
        for (unsigned i = 0; i < BOUNDS; i++) {
            uint64_t below = histogram_below(&histogram, UINT64_C(1) << (FIRST_BOUND_BITS + 2 * i));

            table_count(table, below - before);
            before = below;
        }
        table_count(table, histogram.count - before);
        histogram_clear(&histogram);
    }
}

/* "batch 92%, Domain-0 8%" */
static char *holders_text(const struct worst *worst)
{
    GString *text = g_string_new(NULL);
    uint64_t left_ns = worst->wait.ns;

    for (guint i = 0; i < worst->holders->len; i++) {
        const struct holder *holder = &g_array_index(worst->holders, struct holder, i);
        double share = percent(holder->ns, worst->wait.ns);

        left_ns -= MIN(holder->ns, left_ns);
        if (i < NAMED_HOLDERS && share >= 0.5)
            g_string_append_printf(text, "%s%s %.0f%%", i ? ", " : "",
                                   holder->domain->info ? holder->domain->info->name : IDLE_LABEL,
                                   share);
    }
    if (percent(left_ns, worst->wait.ns) >= 0.5)
        g_string_append_printf(text, "%s(unknown) %.0f%%", text->len ? ", " : "",
                               percent(left_ns, worst->wait.ns));
    return g_string_free(text, FALSE);
}

static void write_worst(const struct latency *latency, struct table *table)
{
    table_column(table, "wait_ns", "WAIT", ALIGN_RIGHT);
    table_column(table, "until", "UNTIL", ALIGN_RIGHT);
    domain_columns(table);
    table_column(table, "vcpu", "VCPU", ALIGN_RIGHT);
    table_column(table, "kind", "KIND", ALIGN_LEFT);
    table_column(table, "cpu", "CPU", ALIGN_RIGHT);
    table_column(table, "idle_wait_ns", NULL, ALIGN_RIGHT);
    table_column(table, "held_by", "HELD BY", ALIGN_LEFT);
    array_foreach (const struct worst, worst, latency->worst) {
        g_autofree char *holders = holders_text(worst);
        const char *kind = worst->wait.woken ? "woken" : "preempted";

        time_cell(table, worst->wait.ns);
        table_real(table, worst->wait.end_ns / 1e9, 6);
        domain_cells(table, worst->domain->info);
        table_id(table, worst->vcpu);
        table_text(table, worst->unfinished ? "unfinished" : kind);
        table_real(table, worst->wait.cpu == XEN_XCMISS_NO_CPU ? NAN : (double)worst->wait.cpu, 0);
        time_cell(table, worst->idle_ns);
        table_text(table, holders);
    }
}

static void end_interval(struct view *view, struct view_output *output)
{
    struct latency *latency = (struct latency *)view;

    /* The reader may be a chunk further by now, and have released the host that we knew. */
    follow_host(latency);
    count_unfinished(latency, output->interval);
    write_domains(latency, output);
    write_distribution(output->summary,
                       view_add_table(output, "wait_distribution", "Number of waits, by length"));
    write_worst(latency, view_add_table(output, "worst_waits", "The longest waits"));
    g_array_set_size(latency->worst, 0);
    g_array_set_size(latency->idle_ns, 0);
}

static void clear_worst(void *worst)
{
    g_clear_pointer(&((struct worst *)worst)->holders, g_array_unref);
}

static void latency_free(struct view *view)
{
    struct latency *latency = (struct latency *)view;

    occupancy_free(latency->occupancy);
    g_array_unref(latency->waits);
    g_array_unref(latency->idle_ns);
    g_array_unref(latency->worst);
    g_hash_table_unref(latency->last_cpus);
    g_hash_table_unref(latency->described);
    host_unref(latency->host);
    g_free(latency);
}

struct view *latency_view(struct analysis *analysis)
{
    struct latency *latency = g_new(struct latency, 1);

    *latency = (struct latency){
        .view =
            {
                .key = "waits",
                .title = "Waits for a CPU",
                .caption = "BESIDE IDLE is the time that a domain waited while a CPU that it could "
                           "use was idle. HELD BY names who ran during the wait on the CPU that "
                           "the vCPU finally got.",
                .analysis = analysis,
                .take_batch = take_batch,
                .end_chunk = end_chunk,
                .end_interval = end_interval,
                .free = latency_free,
            },
        .analysis = analysis,
        .occupancy = occupancy_new(analysis),
        .waits = g_array_new(FALSE, FALSE, sizeof(struct wait)),
        .idle_ns = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
        .last_cpus = g_hash_table_new(NULL, NULL),
        .described = g_hash_table_new(NULL, NULL),
        .worst = g_array_new(FALSE, FALSE, sizeof(struct worst)),
    };
    g_array_set_clear_func(latency->worst, clear_worst);
    return &latency->view;
}
