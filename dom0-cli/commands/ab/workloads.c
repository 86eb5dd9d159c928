/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/workloads.h"

#include "base/fail.h"
#include "base/process.h"
#include "commands/ab/score.h"
#include "model/run.h"

static unsigned count_of(const struct workloads *workloads)
{
    return workloads->runner->experiment->workloads->len;
}

static const struct section *workload_at(const struct workloads *workloads, unsigned index)
{
    return section_at(workloads->runner->experiment->workloads, index);
}

int workloads_start(struct workloads *workloads, bool background)
{
    for (unsigned i = 0; i < count_of(workloads); i++) {
        if (workload_at(workloads, i)->background != background)
            continue;
        workloads->jobs[i] = job_start(&workloads->runner->shell, workload_at(workloads, i)->run,
                                       workloads->runner->experiment->directory);
        if (!workloads->jobs[i])
            return -1;
    }
    return 0;
}

static const char *collect(struct workloads *workloads, unsigned index)
{
    if (!workloads->outputs[index])
        workloads->outputs[index] = runner_collect(workloads->runner, workloads->jobs[index]);
    return workloads->outputs[index];
}

int workloads_fail(struct workloads *workloads, unsigned index)
{
    collect(workloads, index);
    return runner_fail_job(workloads->runner, workload_at(workloads, index),
                           workloads->jobs[index]);
}

int workloads_check(struct workloads *workloads, gint64 start, gint64 *wake)
{
    for (unsigned i = 0; i < count_of(workloads); i++) {
        const struct section *workload = workload_at(workloads, i);
        const struct job *job = workloads->jobs[i];
        gint64 deadline = start + workload->timeout_ns / NS_PER_US;

        if (!job)
            continue;
        if (job->ended && process_check(job->wait_status))
            return workloads_fail(workloads, i);
        if (job->ended && workload->background) {
            fail("ended before the run did: a background workload must last until it is stopped");
            return workloads_fail(workloads, i);
        }
        if (job->ended || workload->background)
            continue;
        if (g_get_monotonic_time() >= deadline) {
            fail("timed out after %s (see 'timeout')", show_time(workload->timeout_ns / 1e9).text);
            return workloads_fail(workloads, i);
        }
        *wake = MIN(*wake, deadline);
    }
    return 0;
}

/* `source` is the workload itself, or one of its named scores. */
static int add_score(struct workloads *workloads, unsigned index, const struct section *source,
                     GArray *scores)
{
    const struct section *workload = workload_at(workloads, index);
    struct score score = {.domain = workload->domain,
                          .workload = workload->name,
                          .name = source == workload ? NULL : source->name,
                          .unit = source->unit,
                          .better = g_strcmp0(source->better, "lower") ? 1 : -1};

    if (!source->score)
        return 0;
    if (score_find(source->score, collect(workloads, index), &score.value))
        return workloads_fail(workloads, index);
    g_array_append_val(scores, score);
    return 0;
}

int workloads_score(struct workloads *workloads, GArray *scores)
{
    for (unsigned i = 0; i < count_of(workloads); i++) {
        if (add_score(workloads, i, workload_at(workloads, i), scores))
            return RUN_FAILED;
        array_foreach (const struct section, score, workload_at(workloads, i)->named_scores)
            if (add_score(workloads, i, score, scores))
                return RUN_FAILED;
    }
    return 0;
}

void workloads_stop(struct workloads *workloads)
{
    for (unsigned i = 0; i < count_of(workloads); i++) {
        if (workloads->jobs[i])
            collect(workloads, i);
        job_free(&workloads->runner->shell, workloads->jobs[i]);
        g_free(workloads->outputs[i]);
    }
}
