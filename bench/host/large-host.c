/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * large-host FIGURES record|stat|top OPTION...: runs that command of xcmiss on a large and busy
 * fake host, and writes what it cost to FIGURES.
 *
 * The clock is the command's CPU time plus the time that it asks to sleep. So it has a core to
 * itself, whatever else this machine does, and if it is too slow it loses records.
 */
#include <err.h>
#include <locale.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>

#include "base/fail.h"
#include "base/units.h"
#include "commands/commands.h"
#include "support/fake_hypervisor.h"

enum {
    CPUS = 256,
    DOMAINS = 1000,
    VCPUS = 4,
    SWITCHES_PER_SECOND = 2000000,
    MEAN_SLICE_NS = CPUS * NS_PER_SECOND / SWITCHES_PER_SECOND,
    SLICES_IN_TURN = 16, /* Of one CPU, before the next has its turn. */
    VCPUS_PER_CPU = 16,
    BASELINE_FLUSHES = 2, /* The baseline's and the first interval's. */
};

static struct {
    GRand *random;
    uint64_t switches;
    unsigned flushes;
    double slept, generating;         /* Seconds. */
    double began;                     /* On the clock, at the first flush. */
    double cpu_at_warm, cpu_at_flush; /* The command's. */
} host;

static double command_seconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec + time.tv_nsec / 1e9 - host.generating;
}

static double clock_seconds(void)
{
    return 1 + command_seconds() + host.slept;
}

/* Each CPU has vCPUs of its own, and takes one in 20 from anywhere. Counts are pure noise. */
static void run_slice(GRand *random, unsigned cpu)
{
    uint32_t choice = g_rand_int(random), size = g_rand_int(random);
    unsigned vcpu = choice % 20 ? cpu * VCPUS_PER_CPU + choice / 20 % VCPUS_PER_CPU : choice / 20;

    vcpu %= DOMAINS * VCPUS;
    fake_run(cpu, 1 + vcpu / VCPUS, vcpu % VCPUS, MEAN_SLICE_NS / 2 + size % MEAN_SLICE_NS,
             size >> 16, (choice >> 24) % XEN_XCMISS_END_PAUSED);
}

static void catch_up(void)
{
    double before = command_seconds();
    uint64_t due = host.flushes ? (clock_seconds() - host.began) * SWITCHES_PER_SECOND : 0;

    while (host.switches < due)
        for (unsigned slice = 0; slice < CPUS * SLICES_IN_TURN; slice++, host.switches++)
            run_slice(host.random, slice / SLICES_IN_TURN);
    host.generating += command_seconds() - before;
}

/* The linker sends xcmiss's calls here. */
gint64 __wrap_g_get_monotonic_time(void);
int __wrap_ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                 const sigset_t *mask);

gint64 __wrap_g_get_monotonic_time(void)
{
    return clock_seconds() * G_USEC_PER_SEC;
}

int __wrap_ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                 const sigset_t *mask G_GNUC_UNUSED)
{
    int ready = poll(fds, count, 0);

    if (!ready)
        host.slept += timeout->tv_sec + timeout->tv_nsec / 1e9;
    catch_up();
    return ready;
}

static void note_call(enum fake_call call)
{
    if (call != FAKE_FLUSH)
        return;
    catch_up();
    host.cpu_at_flush = command_seconds();
    if (!host.flushes++)
        host.began = clock_seconds();
    if (host.flushes == BASELINE_FLUSHES)
        host.cpu_at_warm = host.cpu_at_flush;
}

static void write_figures(const char *path, bool has_rings)
{
    /* Only pages that have been written count as resident. */
    uint64_t ring_bytes =
        MIN(fake.info.ring_size, host.switches / CPUS * sizeof(struct xen_xcmiss_record));
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);

    json_auto_t *figures = json_pack(
        "{sf sf sf}", "cpu_seconds", command_seconds(), "ms_per_flush",
        1e3 * (host.cpu_at_flush - host.cpu_at_warm) / (host.flushes - BASELINE_FLUSHES), "mib",
        (usage.ru_maxrss * 1024.0 - (has_rings ? CPUS * ring_bytes : 0)) / (1 << 20));

    if (json_dump_file(figures, path, 0) < 0)
        errx(1, "cannot write the figures to %s", path);
}

int main(int argc, char **argv)
{
    const char *name = argc > 2 ? argv[2] : "";
    int (*command)(int, char **) = NULL;

    if (!strcmp(name, "record"))
        command = command_record;
    else if (!strcmp(name, "stat"))
        command = command_stat;
    else if (!strcmp(name, "top"))
        command = command_top;
    else
        errx(2, "usage: large-host FIGURES record|stat|top OPTION...");
    setlocale(LC_CTYPE, "");
    fake_boot(&(struct fake_config){.cpus = CPUS});
    for (unsigned id = 1; id <= DOMAINS; id++) {
        g_autofree char *guest = g_strdup_printf("guest-%u", id);

        fake_create(id, guest, VCPUS);
    }
    host.random = g_rand_new_with_seed(1);
    fake.before_call = note_call;
    if (command(argc - 2, argv + 2) < 0)
        errx(1, "%s", failure_message());
    if (host.flushes <= BASELINE_FLUSHES)
        errx(1, "the command ended too soon");
    write_figures(argv[1], command == command_record);
    return 0;
}
