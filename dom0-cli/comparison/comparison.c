/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/comparison.h"

#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "comparison/notes.h"
#include "comparison/questions.h"
#include "comparison/verdicts.h"
#include "comparison/why.h"

#define LENGTH_CHANGE 1.01

enum {
    MAX_DOMAINS = 20000
};

void comparison_note(struct comparison *comparison, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(comparison->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

struct observation comparison_observe(const struct comparison *comparison,
                                      const struct stored_run *run,
                                      const struct row_subject *subject,
                                      const struct measure *measure)
{
    int sum = run->filtered ? NO_ROW : ROW_SUM;

    return measure_observe(measure, run, subject->name, comparison->has_totals ? ROW_TOTAL : sum);
}

GArray *comparison_values(const struct comparison *comparison, const struct question *question,
                          unsigned side)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(struct observation));
    const GPtrArray *runs = question->subject->runs;

    for (guint i = 0; i < runs->len; i++) {
        const struct stored_run *run = runs->pdata[i];

        if (run->side != side)
            continue;

        struct observation seen =
            comparison_observe(comparison, run, question->subject, question->measure);

        if (!isnan(seen.value))
            g_array_append_val(values, seen);
    }
    return values;
}

struct level comparison_level(const struct comparison *comparison, const struct question *question,
                              unsigned side)
{
    g_autoptr(GArray) values = comparison_values(comparison, question, side);
    struct level level = level_estimate(sample_of(values, question->measure));

    return (struct level){measure_shown(question->measure, level.mean),
                          measure_shown(question->measure, level.low),
                          measure_shown(question->measure, level.high)};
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

unsigned comparison_printed(const struct comparison *comparison)
{
    if (comparison->named_metrics || !comparison->primaries)
        return comparison->questions->len;
    return comparison->primaries;
}

bool comparison_prints_one_metric(const struct comparison *comparison)
{
    for (guint i = 1; i < comparison_printed(comparison); i++)
        if (comparison_question(comparison, i)->measure !=
            comparison_question(comparison, 0)->measure)
            return false;
    return comparison_printed(comparison) > 1;
}

double finding_size(const struct finding *finding)
{
    return isnan(finding->estimate.ratio) ? INFINITY : fabs(log(finding->estimate.ratio));
}

const struct finding *question_largest_change(const struct comparison *comparison,
                                              const struct question *question)
{
    const struct finding *largest = NULL;

    for (guint side = 1; side < comparison->sides->len; side++) {
        const struct finding *finding = question_finding(question, side);

        if (finding_differs(finding) && (!largest || finding_size(finding) > finding_size(largest)))
            largest = finding;
    }
    return largest;
}

int comparison_length_change(const struct comparison *comparison, unsigned side)
{
    double ratio =
        comparison_side(comparison, side)->seconds / comparison_side(comparison, 0)->seconds;

    return (ratio > LENGTH_CHANGE) - (ratio < 1 / LENGTH_CHANGE);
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

static void subject_free(void *data)
{
    struct row_subject *subject = data;

    g_ptr_array_unref(subject->runs);
    g_array_unref(subject->scores);
    g_free(subject);
}

static void add_subject(struct comparison *comparison, GHashTable *by_name, const char *name,
                        int kind)
{
    if (g_hash_table_contains(by_name, name))
        return;

    struct row_subject *subject = g_new0(struct row_subject, 1);

    subject->name = name;
    subject->kind = strcmp(name, DOM0_NAME) ? kind : ABOUT_DOM0;
    subject->runs = g_ptr_array_new();
    subject->scores = g_array_new(FALSE, FALSE, sizeof(struct score));
    g_hash_table_insert(by_name, (char *)name, subject);
    g_ptr_array_add(comparison->subjects, subject);
}

static int add_domains(struct comparison *comparison, GHashTable *by_name, const char *selection)
{
    for (guint i = 0; i < comparison->runs->len; i++) {
        const struct stored_run *run = comparison->runs->pdata[i];

        for (guint j = 0; j < run->selected->len; j++)
            add_subject(comparison, by_name, run->selected->pdata[j], ABOUT_GUEST);
        array_foreach (const struct score, score, run->scores) {
            struct domain domain = {.id = UINT16_MAX, .name = (char *)score->domain};

            if (strcmp(score->domain, HOST_LABEL) != 0 && domain_matches(&domain, selection))
                add_subject(comparison, by_name, score->domain, ABOUT_GUEST);
        }
        if (comparison->subjects->len > MAX_DOMAINS)
            return fail("the runs name more than %d domains: choose some with --domain",
                        MAX_DOMAINS);
    }
    if (selection && !comparison->subjects->len && strcmp(selection, HOST_LABEL) != 0)
        return fail("no domain of these runs matches '%s'", selection);
    return 0;
}

/* The host's row stands for a lone pool. */
static void add_pools(struct comparison *comparison, GHashTable *by_name)
{
    bool several = false;

    for (guint i = 0; i < comparison->runs->len; i++)
        several |= ((struct stored_run *)comparison->runs->pdata[i])->pools->len > 1;
    for (guint i = 0; several && i < comparison->runs->len; i++) {
        const struct stored_run *run = comparison->runs->pdata[i];

        for (guint j = 0; j < run->pools->len; j++)
            add_subject(comparison, by_name, run->pools->pdata[j], ABOUT_POOL);
    }
}

/* NULL if the name is not among the subjects. */
static struct row_subject *enter_run(GHashTable *by_name, const char *name, struct stored_run *run)
{
    struct row_subject *subject = g_hash_table_lookup(by_name, name);

    if (subject && (!subject->runs->len || subject->runs->pdata[subject->runs->len - 1] != run))
        g_ptr_array_add(subject->runs, run);
    return subject;
}

static void index_run(GHashTable *by_name, GHashTable *score_keys, struct stored_run *run)
{
    struct row_subject *subject;
    GHashTableIter rows;
    void *name;

    g_hash_table_iter_init(&rows, run->rows);
    while (g_hash_table_iter_next(&rows, &name, NULL))
        enter_run(by_name, name, run);
    enter_run(by_name, g_intern_string(HOST_LABEL), run);
    array_foreach (const struct score, score, run->scores) {
        subject = enter_run(by_name, score->domain, run);
        if (subject && g_hash_table_add(score_keys, (char *)score_key(score))) {
            g_array_append_val(subject->scores, *score);
            subject->has_workload = true;
        }
    }
    for (guint i = 0; i < run->experiment.domains->len; i++) {
        subject = g_hash_table_lookup(by_name, domain_label(run->experiment.domains->pdata[i]));
        if (subject)
            subject->has_workload = true;
    }
}

static int find_subjects(struct comparison *comparison, const char *selection)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) score_keys = g_hash_table_new(NULL, NULL);

    if (add_domains(comparison, by_name, selection) < 0)
        return -1;
    add_pools(comparison, by_name);
    add_subject(comparison, by_name, g_intern_string(HOST_LABEL), ABOUT_HOST);
    for (guint i = 0; i < comparison->runs->len; i++)
        index_run(by_name, score_keys, comparison->runs->pdata[i]);
    return 0;
}

static int compare_settings(struct comparison *comparison)
{
    g_autoptr(GPtrArray) settings = g_ptr_array_new();

    for (guint i = 0; i < comparison->sides->len; i++)
        g_ptr_array_add(settings, comparison_side(comparison, i)->settings);
    comparison->differences = settings_compare(settings);
    return comparison->differences ? 0 : -1;
}

static void number_runs(struct comparison *comparison)
{
    for (guint i = 0; i < comparison->sides->len; i++)
        for (guint j = 0; j < comparison_side(comparison, i)->runs->len; j++) {
            struct stored_run *run = side_run(comparison_side(comparison, i), j);

            run->side = i;
            run->number = comparison->runs->len;
            g_ptr_array_add(comparison->runs, run);
            comparison->has_totals &= run->has_total;
        }
}

static int build(struct comparison *comparison, const struct compare_options *options)
{
    if (compare_settings(comparison) < 0)
        return -1;
    if (check_independence(comparison) < 0)
        return -1;
    if (find_subjects(comparison, options->domain) < 0)
        return -1;
    if (questions_ask(comparison, options) < 0)
        return -1;
    verdicts_reach(comparison);
    if (!options->skip_recordings)
        explain_changes(comparison);
    notes_collect(comparison);
    return 0;
}

struct comparison *comparison_new(GPtrArray *sides, const struct compare_options *options)
{
    struct comparison *comparison = g_new(struct comparison, 1);

    *comparison = (struct comparison){
        .sides = sides,
        .runs = g_ptr_array_new(),
        .subjects = g_ptr_array_new_with_free_func(subject_free),
        .questions = g_ptr_array_new_with_free_func(g_free),
        .named_metrics = options->metrics,
        .cpu_moves = g_array_new(FALSE, FALSE, sizeof(struct finding)),
        .cpu_shares = g_ptr_array_new_with_free_func(g_free),
        .explanations = g_array_new(FALSE, FALSE, sizeof(struct explanation)),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .margin = options->margin > 0 ? options->margin : DEFAULT_MARGIN,
        .has_totals = true,
    };
    number_runs(comparison);
    comparison->measures = measures_new(comparison->runs);
    if (build(comparison, options) == 0)
        return comparison;
    comparison_free(comparison);
    return NULL;
}

void comparison_free(struct comparison *comparison)
{
    if (!comparison)
        return;
    g_ptr_array_unref(comparison->sides);
    g_ptr_array_unref(comparison->runs);
    g_clear_pointer(&comparison->differences, g_array_unref);
    g_ptr_array_unref(comparison->subjects);
    measures_free(comparison->measures);
    g_ptr_array_unref(comparison->questions);
    g_array_unref(comparison->cpu_moves);
    g_ptr_array_unref(comparison->cpu_shares);
    g_array_unref(comparison->explanations);
    g_ptr_array_unref(comparison->notes);
    g_free(comparison);
}
