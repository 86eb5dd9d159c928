/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/report.h"

#include "base/fail.h"
#include "commands/report/groups.h"
#include "commands/report/latency.h"
#include "commands/report/reasons.h"
#include "commands/report/rewarm.h"
#include "commands/report/tags.h"
#include "commands/report/victim.h"

static bool has_match(const struct recording *recording, const char *glob)
{
    const struct domain *domain;
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, recording->domains);
    while (g_hash_table_iter_next(&iterator, NULL, (void **)&domain))
        if (domain_matches(domain, glob))
            return true;
    return false;
}

static int need_waits(struct recording *recording)
{
    if (!recording->has_waits)
        return fail("%s is from xcmiss 0.1.0, which recorded no waits or tags: record again",
                    recording->path);
    recording_want_waits(recording);
    return 0;
}

static struct view *new_view(struct report *report, enum subject subject)
{
    struct analysis *analysis = &report->analysis;
    const char *victim = report->request->victim;

    switch (subject) {
    case SUBJECT_CPU:
        return groups_view(analysis, GROUP_CPU);
    case SUBJECT_POOL:
        return groups_view(analysis, GROUP_POOL);
    case SUBJECT_LLC:
        return groups_view(analysis, GROUP_LLC);
    case SUBJECT_NODE:
        return groups_view(analysis, GROUP_NODE);
    case SUBJECT_TAG:
        return need_waits(report->recording) < 0 ? NULL : tags_view(analysis);
    case SUBJECT_LATENCY:
        return need_waits(report->recording) < 0 ? NULL : latency_view(analysis);
    case SUBJECT_REWARM:
        return analysis_need_mpki(analysis, "the re-warm cost") < 0 ? NULL : rewarm_view(analysis);
    case SUBJECT_VICTIM:
        if (!has_match(report->recording, victim)) {
            fail("--victim: no domain is called '%s': 'xcmiss report %s' lists them", victim,
                 report->recording->path);
            return NULL;
        }
        return analysis_need_mpki(analysis, "--victim") < 0 ? NULL : victim_view(analysis, victim);
    default:
        return reasons_view(analysis);
    }
}

struct view *report_add_view(struct report *report, enum subject subject)
{
    struct view *view = new_view(report, subject);

    if (view)
        g_ptr_array_add(report->views, view);
    return view;
}

static int read_chunk(void *context)
{
    struct report *report = context;

    return views_read_chunk((struct view *const *)report->views->pdata, report->views->len,
                            &report->analysis, report->recording);
}

int report_next_interval(struct report *report)
{
    return interval_next(&report->interval, report->views->len ? read_chunk : NULL, report);
}

void report_summary(const struct report *report, enum grouping by, struct summary *summary)
{
    summary_init(summary, &report->interval.usage, &report->recording->events,
                 report->recording->domains, report->request->glob, by);
}

char *report_describe_interval(const struct report *report)
{
    const struct interval *interval = &report->interval;

    return g_strdup_printf("from %.3f to %.3f s (%s records, %s lost)", interval->from_ns / 1e9,
                           interval->to_ns / 1e9, show_count(interval->slices).text,
                           show_count(interval->lost).text);
}

void report_announce_notes(const struct report *report)
{
    g_autofree char *loss_note = interval_loss_note(&report->interval, true);
    g_autofree char *file_note = recording_note(report->recording);

    if (loss_note)
        notice("%s", loss_note);
    if (file_note)
        notice("%s", file_note);
}

static int write_report(struct report *report)
{
    const struct report_request *request = report->request;

    if (request->glob && !has_match(report->recording, request->glob))
        notice("no domain in the recording matches '%s'", request->glob);
    switch (request->format) {
    case FORMAT_HTML:
        return write_page(report);
    case FORMAT_PERFETTO:
        return write_timeline(report);
    default:
        return request->subject == SUBJECT_SLICE ? write_slices(report) : write_tables(report);
    }
}

int report_write(const char *path, const struct report_request *request, FILE *out)
{
    g_autoptr(Recording) recording = recording_open_at(path, request->window.from_ns);

    if (!recording)
        return -1;

    struct report report = {request, out, recording,
                            .views = g_ptr_array_new_with_free_func((GDestroyNotify)view_free)};
    int status = analysis_init(&report.analysis, recording, request->glob, request->misses);

    interval_init(&report.interval, recording, request->window);
    if (!status)
        status = write_report(&report);
    g_ptr_array_unref(report.views);
    interval_free(&report.interval);
    analysis_free(&report.analysis);
    return status;
}
