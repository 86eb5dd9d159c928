/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/watch.h"

#include "base/fail.h"

gint64 watch_stall_us = G_USEC_PER_SEC;

/* Each look wakes dom0, which disturbs the guests a little: so long runs get fewer. */
#define MIN_STEP_US (G_USEC_PER_SEC / 10)
#define MAX_STEP_US (G_USEC_PER_SEC / 2)

/* A workload may wait for its guest to end, and then needs a moment to end too. */
#define MIN_ENDING_US (G_USEC_PER_SEC / 2)

struct watched_guest {
    const char *name;
    unsigned id;
    bool ran_at_start, has_run;
    bool finished; /* Its workloads have ended. */
    gint64 stopped_at;
};

static int check_same_guests(const struct watch *watch, const struct section *variant)
{
    json_t *by_variant = watch->runner->running_guests;
    json_auto_t *now = json_object();
    const char *name;
    json_t *value;

    array_foreach (const struct watched_guest, guest, watch->guests)
        if (guest->ran_at_start)
            json_object_set_new(now, guest->name, json_true());
    json_object_foreach (json_object_get(by_variant, variant->name), name, value)
        if (!json_object_get(now, name))
            return fail("the guest '%s' is not running, but it was in this variant's earlier runs: "
                        "see 'xl list'",
                        name);
    return json_object_set(by_variant, variant->name, now);
}

int watch_begin(struct watch *watch, struct runner *runner, const struct section *variant,
                const struct host *host)
{
    *watch = (struct watch){.runner = runner,
                            .guests = g_array_new(false, false, sizeof(struct watched_guest)),
                            .continuations = runner->shell.continuations};
    array_foreach (const struct host_domain, domain, host->domains) {
        struct watched_guest guest = {.name = domain->name, .id = domain->id};

        if (!experiment_names_guest(runner->experiment, domain->name))
            continue;
        guest.has_run = hypervisor_domain_state(runner->hypervisor, guest.id) == DOMAIN_RUNNING;
        guest.ran_at_start = guest.has_run;
        g_array_append_val(watch->guests, guest);
    }
    watch->start = watch->checked = watch->due = watch->looked = g_get_monotonic_time();
    return check_same_guests(watch, variant);
}

void watch_free(struct watch *watch)
{
    g_clear_pointer(&watch->guests, g_array_unref);
}

gint64 watch_next(struct watch *watch, gint64 deadline)
{
    gint64 now = watch->checked;
    gint64 length = MAX(now - watch->start,
                        (gint64)(watch->runner->experiment->general.duration_ns / NS_PER_US));

    watch->due = MIN(deadline, now + CLAMP(length / 10, MIN_STEP_US, MAX_STEP_US));
    return watch->due;
}

static int fail_guest(const struct watched_guest *guest, const char *what)
{
    fail("the guest '%s' %s during the run", guest->name, what);
    return RUN_FAILED;
}

static int check_guest(struct watch *watch, struct watched_guest *guest, struct job *const *jobs)
{
    const struct experiment *experiment = watch->runner->experiment;
    bool to_the_end = experiment->general.duration_ns, has_workload = false, busy = false;
    gint64 now = g_get_monotonic_time();

    for (unsigned i = 0; i < experiment->workloads->len; i++) {
        const struct section *workload = section_at(experiment->workloads, i);

        if (g_strcmp0(workload->domain, guest->name))
            continue;
        has_workload = true;
        to_the_end |= workload->background;
        busy |= !jobs[i]->ended;
    }
    if (!to_the_end && (!has_workload || guest->finished))
        return 0;
    guest->finished = !busy;

    enum domain_state state = hypervisor_domain_state(watch->runner->hypervisor, guest->id);

    if (state == DOMAIN_RUNNING && guest->stopped_at)
        return fail_guest(guest, "was paused");
    guest->has_run |= state == DOMAIN_RUNNING;
    if (state == DOMAIN_RUNNING || !guest->has_run)
        return 0;
    guest->stopped_at = guest->stopped_at ?: now;

    bool too_early =
        to_the_end || now - guest->stopped_at > MAX(MIN_ENDING_US, (now - watch->start) / 10);

    /* A workload that has unpaused its guest may pause it again when it is done. */
    if (state == DOMAIN_PAUSED && (too_early || guest->ran_at_start))
        return fail_guest(guest, "was paused");
    return too_early ? fail_guest(guest, "ended") : 0;
}

int watch_check(struct watch *watch, struct job *const *jobs, bool last)
{
    gint64 now = g_get_monotonic_time(), late = now - watch->due;

    watch->checked = now;
    if (watch->runner->shell.continuations != watch->continuations) {
        fail("xcmiss was stopped during the run");
        return RUN_FAILED;
    }
    if (late > watch_stall_us) {
        fail("xcmiss was held up for %s during the run: give dom0 a CPU of its own",
             show_time(late / 1e6).text);
        return RUN_FAILED;
    }
    /* A workload's output may wake us much more often. */
    if (!last && now - watch->looked < MIN_STEP_US / 2)
        return 0;
    watch->looked = now;
    array_foreach (struct watched_guest, guest, watch->guests)
        if (check_guest(watch, guest, jobs))
            return RUN_FAILED;
    return 0;
}

bool watch_never_ran(const struct watch *watch, const char *name)
{
    array_foreach (const struct watched_guest, guest, watch->guests)
        if (!strcmp(guest->name, name))
            return !guest->has_run;
    return false;
}
