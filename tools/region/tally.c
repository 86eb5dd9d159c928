/* SPDX-License-Identifier: MIT */
/* Labels, and each thread's tallies under them. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* A thread that ends leaves its tallies to the next new one, so memory follows living threads. */
struct thread {
    struct thread *next;
    bool taken;
    struct xcmiss_tally *tallies[XCMISS_MAX_LABELS + 1];
};

__thread struct xcmiss_tally **xcmiss_my_tallies;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread *threads;
static pthread_key_t thread_key;
static char *names[XCMISS_MAX_LABELS + 1];
static bool out_of_memory;

int xcmiss_label(const char *name)
{
    int label = 1;

    pthread_mutex_lock(&lock);
    while (label <= XCMISS_MAX_LABELS && names[label] && strcmp(names[label], name) != 0)
        label++;
    if (label > XCMISS_MAX_LABELS)
        label = xcmiss_fail("more than %d labels: group the inputs", XCMISS_MAX_LABELS);
    else if (!names[label] && !(names[label] = strdup(name)))
        label = xcmiss_fail("no memory for a label");
    pthread_mutex_unlock(&lock);
    return label;
}

const char *xcmiss_label_name(unsigned label)
{
    pthread_mutex_lock(&lock);

    const char *name = label <= XCMISS_MAX_LABELS ? names[label] : NULL;

    pthread_mutex_unlock(&lock);
    return name;
}

static void release_thread(void *data)
{
    struct thread *thread = data;

    pthread_mutex_lock(&lock);
    thread->taken = false;
    xcmiss_my_tallies = NULL;
    pthread_mutex_unlock(&lock);
}

static void claim_thread(void)
{
    struct thread *thread = threads;

    if (!threads && pthread_key_create(&thread_key, release_thread))
        return;
    while (thread && thread->taken)
        thread = thread->next;
    if (!thread) {
        if (!(thread = calloc(1, sizeof(*thread))))
            return;
        thread->next = threads;
        threads = thread;
    }
    thread->taken = true;
    pthread_setspecific(thread_key, thread);
    xcmiss_my_tallies = thread->tallies;
}

static struct xcmiss_tally *empty_tally(void)
{
    struct xcmiss_tally *tally =
        calloc(1, sizeof(*tally) + xcmiss_events.count * sizeof(*tally->events));

    for (unsigned i = 0; tally && i < xcmiss_events.count; i++)
        tally->events[i].min = UINT64_MAX;
    return tally;
}

struct xcmiss_tally *xcmiss_my_tally(unsigned label)
{
    struct xcmiss_tally *tally = NULL;

    if (label > XCMISS_MAX_LABELS)
        label = XCMISS_NO_LABEL;
    if (xcmiss_my_tallies && xcmiss_my_tallies[label])
        return xcmiss_my_tallies[label];

    pthread_mutex_lock(&lock);
    if (!xcmiss_my_tallies)
        claim_thread();
    if (xcmiss_my_tallies && !xcmiss_my_tallies[label])
        xcmiss_my_tallies[label] = empty_tally();
    if (xcmiss_my_tallies)
        tally = xcmiss_my_tallies[label];
    out_of_memory |= !tally;
    pthread_mutex_unlock(&lock);
    return tally;
}

static void add_tally(struct xcmiss_tally *sum, const struct xcmiss_tally *part)
{
    sum->disturbed += XCMISS_GET(part->disturbed);
    sum->unmeasured += XCMISS_GET(part->unmeasured);
    for (unsigned i = 0; i < xcmiss_events.count; i++) {
        struct xcmiss_spread *to = &sum->events[i];
        const struct xcmiss_spread *from = &part->events[i];

        for (unsigned bucket = 0; bucket < XCMISS_BUCKETS; bucket++)
            to->buckets[bucket] += XCMISS_GET(from->buckets[bucket]);
        to->sum += XCMISS_GET(from->sum);

        uint64_t min = XCMISS_GET(from->min), max = XCMISS_GET(from->max);

        to->min = min < to->min ? min : to->min;
        to->max = max > to->max ? max : to->max;
    }
}

struct xcmiss_tally *xcmiss_sum_tallies(unsigned label)
{
    pthread_mutex_lock(&lock);

    struct xcmiss_tally *sum = out_of_memory ? NULL : empty_tally();

    for (const struct thread *thread = threads; sum && thread; thread = thread->next)
        if (thread->tallies[label])
            add_tally(sum, thread->tallies[label]);
    pthread_mutex_unlock(&lock);
    if (!sum)
        xcmiss_fail("memory ran out, so calls are missing: use fewer labels or threads");
    return sum;
}

uint64_t xcmiss_spread_calls(const struct xcmiss_spread *spread)
{
    uint64_t calls = 0;

    for (unsigned bucket = 0; bucket < XCMISS_BUCKETS; bucket++)
        calls += spread->buckets[bucket];
    return calls;
}

uint64_t xcmiss_spread_percentile(const struct xcmiss_spread *spread, unsigned percent)
{
    uint64_t rank = (xcmiss_spread_calls(spread) * percent + 99) / 100, below = 0, bucket = 0;

    while ((below += spread->buckets[bucket]) < rank)
        bucket++;

    uint64_t shift = bucket >> XCMISS_PRECISION ? (bucket >> XCMISS_PRECISION) - 1 : 0;
    uint64_t middle = ((bucket - (shift << XCMISS_PRECISION)) << shift) + (1ULL << shift) / 2;

    if (middle < spread->min)
        return spread->min;
    return middle > spread->max ? spread->max : middle;
}
