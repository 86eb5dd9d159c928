/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/groups.h"

#include <inttypes.h>
#include <string.h>

#include "base/fail.h"
#include "base/ranges.h"
#include "render/totals.h"

enum {
    MAX_GROUPS = 1 << 15
};

struct group {
    int64_t id; /* Or UNKNOWN or POOL_CHANGING. */
    char *name; /* A pool's id may come back under another name, and is then another pool. */
    struct tally tally;
    uint64_t lost;
    GArray *cpus; /* unsigned, ascending. */
};

struct cpu_sum {
    struct tally by_role[ROLES]; /* In this chunk. */
    uint64_t lost;
    bool active;
    struct group *group; /* Valid in `layout`. */
    unsigned layout;
};

struct groups {
    struct view view;
    enum group_kind kind;
    GArray *cpus; /* struct cpu_sum */
    GTree *groups;
    struct tally by_role[ROLES];
    uint64_t lost;
};

static int compare_groups(const void *left, const void *right, void *context G_GNUC_UNUSED)
{
    const struct group *a = left, *b = right;

    /* As unsigned numbers, the special ids come last. */
    if (a->id != b->id)
        return (uint64_t)a->id < (uint64_t)b->id ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void group_free(void *data)
{
    struct group *group = data;

    g_free(group->name);
    g_array_unref(group->cpus);
    g_free(group);
}

static struct cpu_sum *cpu_at(struct groups *groups, unsigned cpu)
{
    if (cpu >= groups->cpus->len)
        g_array_set_size(groups->cpus, cpu + 1);
    return &g_array_index(groups->cpus, struct cpu_sum, cpu);
}

static int take_batch(struct view *view, const struct batch *batch)
{
    const struct analysed_vcpu *vcpus = view->analysis->vcpus;
    size_t at = 0;

    for (size_t i = 0; i < batch->stretch_count; i++) {
        struct cpu_sum *sum = cpu_at((struct groups *)view, batch->stretches[i].cpu);

        sum->active = true;
        for (size_t end = at + batch->stretches[i].count; at < end; at++) {
            struct tally *tally = &sum->by_role[vcpus[batch->who[at]].role];

            tally->cpu_ns += batch->duration_ns[at];
            tally->switches += flags_end(batch->flags[at]) != XEN_XCMISS_END_RUNNING;
            tally->migrations += !!(batch->flags[at] & SLICE_MIGRATED);
            for (unsigned event = 0, events = batch->events; event < events; event++)
                tally->counts[event] += batch->counts[event][at];
        }
    }
    return 0;
}

static char *group_name(const struct groups *groups, int64_t id)
{
    static const char *const prefixes[] = {"cpu", "pool", "llc", "node"};

    if (id < 0)
        return g_strdup(id == POOL_CHANGING ? "(moving)" : "(unknown)");
    if (groups->kind != GROUP_POOL)
        return g_strdup_printf("%s%" PRId64, prefixes[groups->kind], id);

    const char *name = analysis_pool_name(groups->view.analysis, id);

    return name ? g_strndup(name, 1024) : g_strdup_printf("pool%" PRId64, id);
}

static void add_cpu(struct group *group, unsigned cpu)
{
    guint at = group->cpus->len;

    while (at && g_array_index(group->cpus, unsigned, at - 1) > cpu)
        at--;
    if (!at || g_array_index(group->cpus, unsigned, at - 1) != cpu)
        g_array_insert_val(group->cpus, at, cpu);
}

static struct group *group_of(struct groups *groups, unsigned cpu)
{
    const struct cpu_location *location = &groups->view.analysis->locations[cpu];
    const int64_t ids[] = {[GROUP_CPU] = cpu,
                           [GROUP_POOL] = location->pool,
                           [GROUP_LLC] = location->llc,
                           [GROUP_NODE] = location->node};
    int64_t id = ids[groups->kind];
    g_autofree char *name = group_name(groups, id);
    struct group key = {.id = id, .name = name}, *group = g_tree_lookup(groups->groups, &key);

    if (!group) {
        group = g_memdup2(&key, sizeof(key));
        group->name = g_steal_pointer(&name);
        group->cpus = g_array_new(FALSE, FALSE, sizeof(unsigned));
        g_tree_insert(groups->groups, group, group);
    }
    add_cpu(group, cpu);
    return group;
}

static int end_chunk(struct view *view)
{
    struct groups *groups = (struct groups *)view;
    const struct analysis *analysis = view->analysis;
    const GArray *losses = analysis->recording->chunk.losses;

    array_foreach (const struct loss, loss, losses) {
        cpu_at(groups, loss->cpu)->lost += loss->records;
        cpu_at(groups, loss->cpu)->active = true;
    }
    for (unsigned cpu = 0; cpu < MAX(groups->cpus->len, analysis->cpu_count); cpu++) {
        struct cpu_sum *sum = cpu_at(groups, cpu);

        if (!sum->active && !analysis->locations[cpu].online)
            continue;
        if (sum->layout != analysis->layout)
            sum->group = group_of(groups, cpu);
        tally_add(&sum->group->tally, &sum->by_role[ROLE_SELECTED]);
        sum->group->lost += sum->lost;
        groups->lost += sum->lost;
        for (enum role role = 0; role < ROLES; role++)
            tally_add(&groups->by_role[role], &sum->by_role[role]);
        *sum = (struct cpu_sum){.group = sum->group, .layout = analysis->layout};
    }
    if (g_tree_nnodes(groups->groups) > MAX_GROUPS)
        return fail("the recording has over %d pools or caches: use --interval", MAX_GROUPS);
    return 0;
}

static void add_row(struct view_output *output, const struct summary *summary,
                    const struct group *group)
{
    g_autofree char *cpus = group->cpus ? ranges_text(group->cpus) : NULL;
    const struct row row = {.tally = group->tally};

    view_row(output);
    if (group->id < 0)
        table_null(output->table);
    else
        table_id(output->table, group->id);
    table_text(output->table, group->name);
    table_text(output->table, cpus);
    tally_cells(output->table, summary, &row);
    table_count(output->table, group->lost);
    added_metric_cells(output->table, summary, &row);
}

static void end_interval(struct view *view, struct view_output *output)
{
    struct groups *groups = (struct groups *)view;
    struct summary summary = *output->summary;
    struct group idle = {UNKNOWN, IDLE_LABEL, .tally = groups->by_role[ROLE_IDLE]};
    struct group host = {UNKNOWN, HOST_LABEL, groups->by_role[ROLE_SELECTED], groups->lost, NULL};

    tally_add(&host.tally, &groups->by_role[ROLE_UNSELECTED]);
    for (unsigned event = 0; event < MAX_EVENTS; event++)
        host.tally.counts[event] += idle.tally.counts[event];
    summary.host.tally = host.tally;
    summary.from_slices = true;

    table_column(output->table, "id", groups->kind == GROUP_POOL ? "ID" : NULL, ALIGN_RIGHT);
    table_column(output->table, "name", "NAME", ALIGN_LEFT);
    table_column(output->table, "cpus", groups->kind == GROUP_CPU ? NULL : "CPUS", ALIGN_LEFT);
    tally_columns(output->table, &summary);
    table_column(output->table, "lost_records", groups->lost ? "LOST" : NULL, ALIGN_RIGHT);
    added_metric_columns(output->table, &summary);
    for (GTreeNode *node = g_tree_node_first(groups->groups); node; node = g_tree_node_next(node)) {
        const struct group *group = g_tree_node_value(node);

        if (group->id >= 0 || group->tally.cpu_ns || group->lost)
            add_row(output, &summary, group);
    }
    add_row(output, &summary, &idle);
    add_row(output, &summary, &host);

    g_tree_remove_all(groups->groups);
    g_array_set_size(groups->cpus, 0);
    memset(groups->by_role, 0, sizeof(groups->by_role));
    groups->lost = 0;
}

static void groups_free(struct view *view)
{
    struct groups *groups = (struct groups *)view;

    g_array_unref(groups->cpus);
    g_tree_unref(groups->groups);
    g_free(groups);
}

struct view *groups_view(const struct analysis *analysis, enum group_kind kind)
{
    static const char *const keys[] = {"cpus", "pools", "llcs", "nodes"};
    static const char *const titles[] = {"By CPU", "By pool", "By last-level cache",
                                         "By NUMA node"};
    struct groups *groups = g_new0(struct groups, 1);

    groups->view = (struct view){
        .key = keys[kind],
        .title = titles[kind],
        .analysis = analysis,
        .take_batch = take_batch,
        .end_chunk = end_chunk,
        .end_interval = end_interval,
        .free = groups_free,
    };
    groups->kind = kind;
    groups->cpus = g_array_new(FALSE, TRUE, sizeof(struct cpu_sum));
    groups->groups = g_tree_new_full(compare_groups, NULL, group_free, NULL);
    return &groups->view;
}
