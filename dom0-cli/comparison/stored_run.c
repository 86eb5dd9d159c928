/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/stored_run.h"

#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "base/text.h"

#define POOL_PREFIX "(pool "

struct stored_run *stored_run_new(const char *path, const char *selection)
{
    struct stored_run *run = g_new(struct stored_run, 1);

    *run = (struct stored_run){
        .path = g_utf8_make_valid(path, -1),
        .selection = selection,
        .selected = g_ptr_array_new(),
        .pools = g_ptr_array_new(),
        .rebooted = g_ptr_array_new(),
        .rows = g_hash_table_new(NULL, NULL),
        .open_rows = g_array_new(FALSE, TRUE, sizeof(struct figures)),
        .ids = g_array_new(FALSE, TRUE, sizeof(json_int_t)),
        .has_total = true,
        .scores = g_array_new(FALSE, FALSE, sizeof(struct score)),
        .score_places = g_hash_table_new(NULL, NULL),
        .repeats = g_ptr_array_new_with_free_func((GDestroyNotify)stored_run_free),

        .content = g_checksum_new(G_CHECKSUM_MD5),
    };
    g_array_set_size(run->open_rows, ROW_TOTAL + 1);
    return run;
}

void stored_run_free(struct stored_run *run)
{
    g_free(run->path);
    g_free(run->identity);
    g_ptr_array_unref(run->selected);
    g_ptr_array_unref(run->pools);
    g_ptr_array_unref(run->rebooted);
    g_hash_table_unref(run->rows);
    columns_clear(&run->columns);
    g_clear_pointer(&run->open_rows, g_array_unref);
    g_clear_pointer(&run->ids, g_array_unref);
    g_array_unref(run->scores);
    g_hash_table_unref(run->score_places);
    g_ptr_array_unref(run->repeats);
    g_clear_pointer(&run->experiment.primaries, g_ptr_array_unref);
    g_clear_pointer(&run->experiment.domains, g_ptr_array_unref);
    host_unref(run->host);
    host_unref(run->host_at_end);
    g_checksum_free(run->content);
    g_free(run);
}

void stored_run_finish(struct stored_run *run)
{
    columns_init(&run->columns, run->open_rows);
    g_clear_pointer(&run->open_rows, g_array_unref);
    g_clear_pointer(&run->ids, g_array_unref);
}

int stored_run_event(const struct stored_run *run, const char *name)
{
    for (unsigned i = 0; i < run->events.count; i++)
        if (!g_ascii_strcasecmp(run->events.events[i].name, name))
            return i;
    return -1;
}

int stored_run_quantity(const struct stored_run *run, const char *name)
{
    for (int i = 0; i < FIGURE_COUNT; i++)
        if (!g_strcmp0(quantity_keys[i], name))
            return i;

    int event = stored_run_event(run, name);

    return event < 0 ? -1 : QUANTITY_FIRST_EVENT + event;
}

int stored_run_row(const struct stored_run *run, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(run->rows, name)) ?: NO_ROW;
}

const char *score_key(const struct score *score)
{
    return text_keep(g_strjoin("\n", score->domain, score->workload, score->name, NULL));
}

const struct score *stored_run_score(const struct stored_run *run, const char *key)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(run->score_places, key));

    return place ? &g_array_index(run->scores, struct score, place - 1) : NULL;
}

const char *domain_label(const char *name)
{
    g_autofree char *guest = guest_name(name);

    if (g_str_has_prefix(name, HOST_LABEL) || g_str_has_prefix(name, POOL_PREFIX))
        return text_keep(g_strconcat(guest, " (domain)", NULL));
    return g_intern_string(guest);
}

static struct figures *open_row(const struct stored_run *run, int row)
{
    return &g_array_index(run->open_rows, struct figures, row);
}

/* Percentiles and fairness cannot be had from those of the parts. */
static void add_figures(struct figures *sum, const struct figures *part)
{
    for (unsigned i = 0; i < FIGURE_COUNT; i++)
        sum->of[i] = i < QUANTITY_COUNT ? sum->of[i] + part->of[i] : NAN;
}

static void add_row(struct stored_run *run, const char *name, const struct figures *figures,
                    json_int_t id)
{
    g_hash_table_insert(run->rows, (char *)name, GINT_TO_POINTER(run->open_rows->len));
    g_array_set_size(run->ids, run->open_rows->len);
    g_array_append_val(run->ids, id);
    g_array_append_vals(run->open_rows, figures, 1);
}

static bool is_selected(const struct stored_run *run, const char *name, const struct read_row *row)
{
    struct domain domain = {.id = row->id, .name = (char *)name};

    if (run->selection)
        parse_uuid(row->uuid, domain.uuid);
    return domain_matches(&domain, run->selection);
}

/* A few figures are enough to tell a run from any other. */
static void add_to_content(struct stored_run *run, const char *name, const struct figures *figures)
{
    g_checksum_update(run->content, (const guchar *)name, strlen(name) + 1);
    g_checksum_update(run->content, (const guchar *)figures->of,
                      (QUANTITY_MIGRATIONS + 1) * sizeof(double));
    g_checksum_update(run->content, (const guchar *)(figures->of + QUANTITY_FIRST_EVENT),
                      run->events.count * sizeof(double));
    g_checksum_update(run->content, (const guchar *)(figures->of + FIGURE_LATENCY + LATENCY_P99),
                      sizeof(double));
}

static void add_domain(struct stored_run *run, const struct read_row *read)
{
    const char *name = domain_label(read->name);
    int row = stored_run_row(run, name);

    if (row == NO_ROW) {
        add_row(run, name, &read->figures, read->id);
        if (is_selected(run, name, read))
            g_ptr_array_add(run->selected, (char *)name);
    } else {
        add_figures(open_row(run, row), &read->figures);
        if (g_array_index(run->ids, json_int_t, row) != read->id)
            g_ptr_array_add(run->rebooted, (char *)name);
        g_array_index(run->ids, json_int_t, row) = read->id;
    }
    add_figures(open_row(run, ROW_SUM), &read->figures);
    run->fine_grained |= fmod(read->figures.of[QUANTITY_CPU_NS], 1000) > 0;
    add_to_content(run, name, &read->figures);
}

static void add_pool(struct stored_run *run, const struct read_row *read)
{
    struct shown number = show_integer(read->id);
    const char *name = text_keep(g_strconcat(POOL_PREFIX, read->name ?: number.text, ")", NULL));
    int row = stored_run_row(run, name);

    if (row == NO_ROW) {
        add_row(run, name, &read->figures, read->id);
        g_ptr_array_add(run->pools, (char *)name);
    } else {
        add_figures(open_row(run, row), &read->figures);
    }
}

static void add_interval(struct stored_run *run, const struct read_run *read)
{
    /* As a float, so that a recording and its report agree in spite of printing. */
    float rounded = read->seconds;

    if (run->intervals) {
        add_figures(open_row(run, ROW_TOTAL), &read->total);
    } else {
        run->events = read->events;
        memcpy(run->encodings, read->encodings, sizeof(run->encodings));
        *open_row(run, ROW_TOTAL) = read->total;
        add_figures(open_row(run, ROW_SUM), &(struct figures){0});
    }
    array_foreach (const struct read_row, domain, read->domains)
        add_domain(run, domain);
    array_foreach (const struct read_row, pool, read->pools)
        add_pool(run, pool);
    g_checksum_update(run->content, (const guchar *)&rounded, sizeof(rounded));
    run->has_total &= read->has_total;
    run->filtered |= read->filtered;
    run->incomplete |= read->incomplete;
    run->last_interval = read->interval;
    run->seconds += read->seconds;
    run->intervals++;
}

static int add_score(struct stored_run *run, struct score score)
{
    score.domain = score.domain ? domain_label(score.domain) : g_intern_string(HOST_LABEL);
    g_array_append_val(run->scores, score);
    if (!g_hash_table_insert(run->score_places, (char *)score_key(&score),
                             GUINT_TO_POINTER(run->scores->len)))
        return fail("the workload '%s' has two scores: give each a name of its own",
                    score.workload);
    g_checksum_update(run->content, (const guchar *)&score.value, sizeof(score.value));
    return 0;
}

static int take_experiment(struct stored_run *run, const struct read_run *read)
{
    const struct read_experiment *experiment = &read->experiment;

    run->in_experiment = read->in_experiment;
    run->experiment = *experiment;
    g_ptr_array_ref(experiment->primaries);
    g_ptr_array_ref(experiment->domains);
    if (experiment->id && !isnan(experiment->pair)) {
        run->pair = text_keep(
            g_strdup_printf("pair %.17g of experiment %s", experiment->pair, experiment->id));
        g_checksum_update(run->content, (const guchar *)run->pair, -1);
        g_checksum_update(run->content, (const guchar *)(experiment->variant ?: ""), -1);
    }
    for (guint i = 0; i < read->repeats->len; i++) {
        struct stored_run *repeat = stored_run_new(run->path, run->selection);

        add_interval(repeat, read->repeats->pdata[i]);
        stored_run_finish(repeat);
        g_ptr_array_add(run->repeats, repeat);
    }
    array_foreach (const struct score, score, read->scores)
        if (add_score(run, *score) < 0)
            return -1;
    return 0;
}

static void take_origin(struct stored_run *run, const struct read_run *read)
{
    run->first_interval = read->interval;
    run->recording = read->recording;
    run->host = host_ref(read->host);
    if (read->host_at_end) {
        run->host_at_end = host_ref(read->host_at_end);
        run->pools_changed = !hosts_agree(run->host, run->host_at_end, HOST_POOLS);
    }
}

/* A later interval need not repeat the encodings or the host. */
static bool continues(const struct stored_run *run, const struct read_run *next)
{
    bool names_xen = next->host->xen.version || next->host->xen.build_id;

    if (run->in_experiment || next->in_experiment || next->events.count != run->events.count)
        return false;
    for (unsigned i = 0; i < run->events.count; i++)
        if (next->events.events[i].name != run->events.events[i].name ||
            (next->encodings[i] && next->encodings[i] != run->encodings[i]))
            return false;
    return !names_xen || hosts_agree(next->host, run->host, HOST_XEN);
}

bool stored_run_ends_before(const struct stored_run *run, const struct read_run *next)
{
    return next->has_start && next->interval <= run->last_interval;
}

int stored_run_add(struct stored_run *run, const struct read_run *read)
{
    if (run->intervals && !continues(run, read))
        return fail("it does not continue the run before it: keep each run in a file of its own");
    if (!run->intervals) {
        take_origin(run, read);
        if (take_experiment(run, read) < 0)
            return -1;
    }
    add_interval(run, read);
    return 0;
}
