/* SPDX-License-Identifier: MIT */
/*
 * Noticing a thread that left its vCPU and came back. The kernel clears a thread's pointer to its
 * restartable sequence whenever it reschedules the thread, so a pointer to an empty one makes a
 * tripwire. Only after a region that tripped it do we ask the kernel how often the thread has
 * moved.
 *
 * Recent kernels leave the pointer alone if the thread was in a system call. There we clear it
 * ourselves, after asking whether the thread has been rescheduled.
 */
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/rseq.h>
#include <time.h>

#include "internal.h"

/* Several, so that an outer region sees that an inner one has set the tripwire again. */
enum {
    MARKS = 256,
    TRIAL_SLEEPS = 3,
    TRIAL_SLEEP_NS = 100000,
};

#define UNKNOWN UINT64_MAX

static struct rseq_cs marks[MARKS];
static __thread uint64_t marks_set, known_switches, known_moves, moves_at_mark[MARKS];

static uint64_t *mark_place(void)
{
    char *area = (char *)__builtin_thread_pointer() + __rseq_offset;

    return (uint64_t *)(area + offsetof(struct rseq, rseq_cs));
}

/* An interrupt may clear a mark on any kernel, so one sleep does not settle it. */
static bool sleep_clears_mark(void)
{
    for (unsigned i = 0; i < TRIAL_SLEEPS; i++) {
        XCMISS_SET(*mark_place(), (uintptr_t)marks);
        nanosleep(&(struct timespec){.tv_nsec = TRIAL_SLEEP_NS}, NULL);
        if (__atomic_exchange_n(mark_place(), 0, __ATOMIC_RELAXED))
            return false;
    }
    return true;
}

bool xcmiss_prepare_marks(void)
{
    /* The kernel wants its signature just before the address that it never jumps to. */
    static const uint32_t signature[2] = {RSEQ_SIG};

    for (unsigned i = 0; i < MARKS; i++)
        marks[i].abort_ip = (uintptr_t)&signature[1];
    return sleep_clears_mark();
}

void xcmiss_expire_mark(void)
{
    struct rusage usage = {0};

    getrusage(RUSAGE_THREAD, &usage);

    uint64_t switches = usage.ru_nvcsw + usage.ru_nivcsw;

    if (switches != known_switches)
        XCMISS_SET(*mark_place(), 0);
    known_switches = switches;
}

static uint64_t count_moves(void)
{
    FILE *file = fopen("/proc/thread-self/sched", "re");
    uint64_t moves = UNKNOWN;
    char line[128];

    if (!file)
        return UNKNOWN;
    while (moves == UNKNOWN && fgets(line, sizeof(line), file))
        sscanf(line, "se.nr_migrations : %" SCNu64, &moves);
    fclose(file);
    return moves;
}

uint64_t xcmiss_set_mark(void)
{
    unsigned mark = marks_set % MARKS;

    /* Later a system call here would disturb the cache, so a count from before has to do. */
    if (!marks_set++)
        known_moves = count_moves();
    moves_at_mark[mark] = known_moves;
    XCMISS_SET(*mark_place(), (uintptr_t)&marks[mark]);
    return (uintptr_t)&marks[mark];
}

bool xcmiss_may_have_moved(uint64_t mark)
{
    uint64_t index = (mark - (uintptr_t)marks) / sizeof(*marks);

    known_moves = count_moves();
    return index >= MARKS || known_moves == UNKNOWN || known_moves != moves_at_mark[index];
}
