/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/comparison.h"

#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "comparison/holm.h"
#include "comparison/notes.h"
#include "model/summary.h"

enum {
    MAX_DOMAINS = 20000
};

static bool is_host(const char *domain)
{
    return !strcmp(domain, HOST_LABEL);
}

struct observation comparison_observe(const struct comparison *comparison,
                                      const struct stored_run *run, const char *domain,
                                      const struct measure *measure)
{
    const struct figures *figures = g_hash_table_lookup(run->domains, domain);

    if (is_host(domain))
        figures = comparison->has_totals ? &run->total : run->filtered ? NULL : &run->sum;
    return measure_observe(measure, run, domain, figures);
}

static unsigned count_shared_runs(const struct comparison *comparison, unsigned index,
                                  const struct stored_run **example)
{
    const struct side *side = comparison_side(comparison, index);
    unsigned shared = 0;

    for (guint i = 0; i < side->runs->len; i++)
        if (side_copy_of(comparison_side(comparison, 0), side_run(side, i))) {
            *example = side_run(side, i);
            shared++;
        }
    return shared;
}

bool comparison_is_with_itself(const struct comparison *comparison, unsigned side)
{
    const struct stored_run *example;
    unsigned shared = count_shared_runs(comparison, side, &example);

    return shared == comparison_side(comparison, 0)->runs->len &&
           shared == comparison_side(comparison, side)->runs->len;
}

unsigned comparison_side_end(const struct comparison *comparison, unsigned first)
{
    unsigned end = first, side = comparison_finding(comparison, first)->side;

    while (end < comparison->findings->len && comparison_finding(comparison, end)->side == side)
        end++;
    return end;
}

static int check_independence(const struct comparison *comparison)
{
    for (guint i = 1; i < comparison->sides->len; i++) {
        const struct stored_run *run = NULL;

        if (count_shared_runs(comparison, i, &run) && !comparison_is_with_itself(comparison, i))
            return fail("%s and %s are the same run: remove it from the side that it does not "
                        "belong to",
                        side_copy_of(comparison_side(comparison, 0), run)->path, run->path);
    }
    return 0;
}

static void select_domain(GPtrArray *domains, GHashTable *selected, const struct stored_run *run,
                          const char *name, const char *glob)
{
    const struct figures *figures = g_hash_table_lookup(run->domains, name);
    struct domain domain = {.id = figures ? figures->id : UINT16_MAX, .name = (char *)name};

    if (figures)
        memcpy(domain.uuid, figures->uuid, sizeof(domain.uuid));
    if (!is_host(name) && domain_matches(&domain, glob) && g_hash_table_add(selected, domain.name))
        g_ptr_array_add(domains, domain.name);
}

static int select_domains(struct comparison *comparison, const char *glob)
{
    g_autoptr(GHashTable) selected = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < comparison->runs->len; i++) {
        const struct stored_run *run = comparison->runs->pdata[i];

        for (guint j = 0; j < run->names->len; j++)
            select_domain(comparison->domains, selected, run, run->names->pdata[j], glob);
        for (guint j = 0; j < run->scores->len; j++)
            select_domain(comparison->domains, selected, run,
                          g_array_index(run->scores, struct score, j).domain, glob);
        comparison->has_totals &= run->has_total;
    }
    if (glob && !comparison->domains->len && !is_host(glob))
        return fail("no domain of these runs matches '%s'", glob);
    if (comparison->domains->len > MAX_DOMAINS)
        return fail("the runs name more than %d domains: choose some with --domain", MAX_DOMAINS);
    g_ptr_array_add(comparison->domains, (char *)g_intern_string(HOST_LABEL));
    return 0;
}

/* A score of 120 among scores like 123.4 was printed as finely as they were. */
static void share_finest_step(struct observation *observations, size_t count)
{
    double finest = INFINITY;

    for (size_t i = 0; i < count; i++)
        finest = fmin(finest, observations[i].step);
    for (size_t i = 0; i < count; i++)
        observations[i].step = finest;
}

/* What one row has of each side: every value, and the values of whole pairs. */
struct values {
    GArray *all[2], *paired[2];
};

static void gather(const struct comparison *comparison, const struct finding *finding, int which,
                   struct values *values)
{
    const struct side *baseline = comparison_side(comparison, 0);
    const struct side *side = which ? comparison_side(comparison, finding->side) : baseline;

    for (guint i = 0; i < side->runs->len; i++) {
        const struct stored_run *run = side_run(side, i);
        const struct stored_run *partner = g_hash_table_lookup(baseline->pairs, run->pair);
        struct observation own =
            comparison_observe(comparison, run, finding->domain, &finding->measure);

        if (isnan(own.value))
            continue;
        g_array_append_val(values->all[which], own);
        if (!which || !partner)
            continue;

        struct observation other =
            comparison_observe(comparison, partner, finding->domain, &finding->measure);

        if (!isnan(other.value)) {
            g_array_append_val(values->paired[0], other);
            g_array_append_val(values->paired[1], own);
        }
    }
}

/*
 * Pairs cancel drift, and a run whose partner is missing would bring it back. So only whole pairs
 * count, unless that would discard most of the smaller side; then every run counts, unpaired.
 */
static void estimate(const struct comparison *comparison, struct finding *finding)
{
    struct values values;
    struct sample samples[2];

    for (int s = 0; s < 2; s++) {
        values.all[s] = g_array_new(FALSE, FALSE, sizeof(struct observation));
        values.paired[s] = g_array_new(FALSE, FALSE, sizeof(struct observation));
        gather(comparison, finding, s, &values);
        finding->available[s] = values.all[s]->len;
    }

    unsigned pairs = values.paired[0]->len;
    bool by_pairs = pairs >= 2 && 2 * pairs >= MIN(finding->available[0], finding->available[1]);

    finding->all_zero = true;
    for (int s = 0; s < 2; s++) {
        const GArray *used = by_pairs ? values.paired[s] : values.all[s];
        struct observation *observations = (void *)used->data;

        if (finding->measure.kind == MEASURE_SCORE || finding->measure.kind == MEASURE_SECONDS)
            share_finest_step(observations, used->len);
        for (guint i = 0; i < used->len; i++)
            finding->all_zero &= observations[i].value == 0;
        finding->used[s] = used->len;
        samples[s] = (struct sample){observations, used->len};
    }
    finding->estimate = ratio_estimate(samples, by_pairs, comparison->margin);
    for (int s = 0; s < 2; s++) {
        g_array_unref(values.all[s]);
        g_array_unref(values.paired[s]);
    }
}

static void drop_tests(struct ratio *estimate)
{
    estimate->low = estimate->high = estimate->p = estimate->p_equivalent = NAN;
}

static struct finding find(const struct comparison *comparison, struct finding finding,
                           const struct measure *measure, bool testable)
{
    finding.measure = *measure;
    estimate(comparison, &finding);
    if (finding.estimate.runs > 1)
        finding.verdict = testable && finding.all_zero ? VERDICT_EQUIVALENT : VERDICT_INCONCLUSIVE;
    if (!testable || finding.all_zero)
        drop_tests(&finding.estimate);
    return finding;
}

static bool has_values(const struct finding *finding)
{
    return finding->available[0] || finding->available[1];
}

/* A count that is null throughout keeps its row, or it would go missing unremarked. */
static void keep(struct comparison *comparison, struct finding finding, bool domain_ran)
{
    if (has_values(&finding) || (domain_ran && measure_is_count(&finding.measure)))
        g_array_append_val(comparison->findings, finding);
}

/* One struct score for each workload of the domain. */
static GArray *workloads_of(const struct comparison *comparison, const char *domain)
{
    GArray *workloads = g_array_new(FALSE, FALSE, sizeof(struct score));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < comparison->runs->len; i++) {
        const struct stored_run *run = comparison->runs->pdata[i];

        array_foreach (const struct score, score, run->scores)
            if (score->domain == domain && g_hash_table_add(seen, (char *)score->workload))
                g_array_append_val(workloads, *score);
    }
    return workloads;
}

static void find_scores(struct comparison *comparison, struct finding finding,
                        const struct measure *wanted, bool testable)
{
    g_autoptr(GArray) workloads = workloads_of(comparison, finding.domain);

    array_foreach (const struct score, score, workloads) {
        g_autofree char *name = g_strconcat("score:", score->workload, NULL);
        struct measure measure = *wanted;

        if (wanted->workload && wanted->workload != score->workload)
            continue;
        if (workloads->len > 1 || is_host(finding.domain))
            measure.label = g_intern_string(name);
        if (workloads->len > 1)
            measure.name = measure.label;
        measure.workload = score->workload;
        finding.better = score->better;
        keep(comparison, find(comparison, finding, &measure, testable), false);
    }
}

static bool seems_moved(const struct ratio *share, double margin)
{
    double least = fmin(share->mean[0], share->mean[1]),
           most = fmax(share->mean[0], share->mean[1]);

    return most > least * (1 + margin) && !(share->p >= SIGNIFICANCE);
}

static void find_for_side(struct comparison *comparison, unsigned side, GArray *measures)
{
    const struct measure cpu = cpu_measure();
    bool testable = !comparison_is_with_itself(comparison, side) &&
                    !(side_is_uniform(comparison_side(comparison, 0)) &&
                      side_is_uniform(comparison_side(comparison, side)));

    for (guint i = 0; i < comparison->domains->len; i++) {
        struct finding finding = {.side = side, .domain = comparison->domains->pdata[i]};
        struct finding share = find(comparison, finding, &cpu, testable);
        struct cpu_move move = {share, .first = comparison->findings->len};

        array_foreach (const struct measure, measure, measures) {
            if (measure->kind == MEASURE_SCORE)
                find_scores(comparison, finding, measure, testable);
            else if (measure->kind != MEASURE_SECONDS || is_host(finding.domain))
                keep(comparison, find(comparison, finding, measure, testable), has_values(&share));
        }
        move.end = comparison->findings->len;
        if (seems_moved(&share.estimate, comparison->margin))
            g_array_append_val(comparison->cpu_moves, move);
    }
}

static void judge(const struct comparison *comparison, struct finding *finding)
{
    const struct ratio *estimate = &finding->estimate;

    if (isnan(estimate->p))
        return;

    /* With few tests left, Holm alone would pass an interval that visibly leaves the margin. */
    finding->within_margin = finding->p_equivalent_adjusted < SIGNIFICANCE &&
                             estimate->low >= 1 / (1 + comparison->margin) &&
                             estimate->high <= 1 + comparison->margin;
    if (finding->p_adjusted < SIGNIFICANCE) {
        finding->verdict = estimate->difference < 0 ? VERDICT_LOWER : VERDICT_HIGHER;
    } else if (finding->within_margin) {
        finding->verdict = VERDICT_EQUIVALENT;
    } else {
        finding->runs_needed = ratio_runs_needed(estimate, comparison->tests);
    }
}

static void judge_all(struct comparison *comparison)
{
    guint count = comparison->findings->len;
    g_autofree double *different = g_new(double, count), *equivalent = g_new(double, count);

    for (guint i = 0; i < count; i++) {
        different[i] = comparison_finding(comparison, i)->estimate.p;
        equivalent[i] = comparison_finding(comparison, i)->estimate.p_equivalent;
    }
    comparison->tests = holm_adjust(different, count);
    holm_adjust(equivalent, count);
    for (guint i = 0; i < count; i++) {
        struct finding *finding = comparison_finding(comparison, i);

        finding->p_adjusted = different[i];
        finding->p_equivalent_adjusted = equivalent[i];
        judge(comparison, finding);
    }
}

/*
 * Beside a difference, a move that might explain it is worth a warning. Alone it is a claim, and
 * must stand the correction for the number of tests.
 */
static void confirm_cpu_moves(struct comparison *comparison)
{
    size_t tests = MAX(comparison->tests, comparison->domains->len);
    struct cpu_move *moves = (void *)comparison->cpu_moves->data;
    guint kept = 0;

    for (guint i = 0; i < comparison->cpu_moves->len; i++) {
        bool confirmed = !(moves[i].share.estimate.p * tests >= SIGNIFICANCE);

        for (unsigned j = moves[i].first; j < moves[i].end; j++)
            confirmed |= finding_differs(comparison_finding(comparison, j));
        for (unsigned j = moves[i].first; j < moves[i].end; j++)
            comparison_finding(comparison, j)->cpu_moved = confirmed;
        if (confirmed)
            moves[kept++] = moves[i];
    }
    g_array_set_size(comparison->cpu_moves, kept);
}

static bool has_finding_of(const struct comparison *comparison, const struct measure *measure)
{
    for (guint i = 0; i < comparison->findings->len; i++) {
        const struct measure *found = &comparison_finding(comparison, i)->measure;

        if (!has_values(comparison_finding(comparison, i)))
            continue;
        if (found->name == measure->name ||
            (measure->kind == MEASURE_SCORE && found->kind == MEASURE_SCORE && !measure->workload))
            return true;
    }
    return false;
}

static int build(struct comparison *comparison, const struct compare_options *options)
{
    comparison->differences = settings_compare(comparison->sides);
    if (!comparison->differences)
        return -1;
    if (check_independence(comparison) < 0)
        return -1;
    if (select_domains(comparison, options->domain) < 0)
        return -1;

    g_autoptr(GArray) measures = measures_choose(comparison->runs, options->metrics);

    if (!measures)
        return -1;
    for (guint side = 1; side < comparison->sides->len; side++)
        find_for_side(comparison, side, measures);
    for (guint i = 0; options->metrics && i < measures->len; i++)
        if (!has_finding_of(comparison, &g_array_index(measures, struct measure, i)))
            return fail("no run has a value for the metric '%s'",
                        g_array_index(measures, struct measure, i).name);
    if (!comparison->findings->len)
        return fail("the runs have no measured figures");
    judge_all(comparison);
    confirm_cpu_moves(comparison);
    comparison->notes = notes_collect(comparison, measures);
    return 0;
}

struct comparison *comparison_new(GPtrArray *sides, const struct compare_options *options)
{
    struct comparison *comparison = g_new(struct comparison, 1);

    *comparison = (struct comparison){
        .sides = sides,
        .runs = g_ptr_array_new(),
        .domains = g_ptr_array_new(),
        .findings = g_array_new(FALSE, FALSE, sizeof(struct finding)),
        .cpu_moves = g_array_new(FALSE, FALSE, sizeof(struct cpu_move)),
        .margin = options->margin > 0 ? options->margin : DEFAULT_MARGIN,
        .has_totals = true,
    };
    sides_name(sides);
    for (guint i = 0; i < sides->len; i++)
        g_ptr_array_extend(comparison->runs, comparison_side(comparison, i)->runs, NULL, NULL);
    if (build(comparison, options) == 0)
        return comparison;
    comparison_free(comparison);
    return NULL;
}

struct comparison *compare_paths(char *const *paths, const struct compare_options *options)
{
    g_autoptr(GPtrArray) sides = g_ptr_array_new_with_free_func((GDestroyNotify)side_free);

    for (; *paths; paths++) {
        struct side *side = side_load(*paths);

        if (!side)
            return NULL;
        g_ptr_array_add(sides, side);
    }
    return comparison_new(g_steal_pointer(&sides), options);
}

void comparison_free(struct comparison *comparison)
{
    if (!comparison)
        return;
    g_ptr_array_unref(comparison->sides);
    g_ptr_array_unref(comparison->runs);
    g_ptr_array_unref(comparison->domains);
    g_array_unref(comparison->findings);
    g_array_unref(comparison->cpu_moves);
    g_clear_pointer(&comparison->differences, g_array_unref);
    g_clear_pointer(&comparison->notes, g_ptr_array_unref);
    g_free(comparison);
}
