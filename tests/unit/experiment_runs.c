/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How an experiment copes with commands that fail, and with folders that are not fresh. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail
#include <fcntl.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/text.h"
#include "commands/ab/changes.h"
#include "commands/ab/folder.h"
#include "commands/ab/sequence.h"
#include "commands/ab/watch.h"
#include "support/fake_hypervisor.h"
#include "support/scratch.h"

#define ONE_PAIR "[experiment]\npairs = 1\n"
#define VARIANTS "[variant a]\n[variant b]\nsetup = true\n"

static int boot(void **state)
{
    fake_boot(&(struct fake_config){.flush_ns = 1000000});
    fake_create(0, "Domain-0", 1);
    fake_create(1, "web1", 1);
    /* The machine that runs the tests may be busy. */
    watch_stall_us = G_TIME_SPAN_HOUR;
    return scratch_enter(state);
}

/* What ab prints is of no interest here: its log has the same. */
static int start(struct sequence_options options)
{
    int out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO), null = open("/dev/null", O_WRONLY);
    int status;

    options.host_files = "host";
    fflush(stdout);
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
    status = sequence_start(&options);
    fflush(stdout);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    close(out);
    close(err);
    close(null);
    return status;
}

static int run(const char *text)
{
    scratch_write("x.ini", "%s", text);
    return start((struct sequence_options){.file = "x.ini", .output = "runs"});
}

/* A member of a stored run's "experiment", as compact JSON. */
static const char *stored(const char *path, const char *key)
{
    json_auto_t *json = json_load_file(path, 0, NULL);

    return text_keep(json_dumps(json_object_get(json_object_get(json, "experiment"), key),
                                JSON_COMPACT | JSON_ENCODE_ANY))
               ?: "";
}

static void commands_run_in_order(void **state G_GNUC_UNUSED)
{
    assert_int_equal(run(ONE_PAIR
                         "setup = echo begin >log\nteardown = echo end >>log\n"
                         "[variant a]\n[variant b]\nsetup = echo 1 >>b\nsetup = echo 2 >>b\n"
                         "teardown = echo 4 >>b\n[workload w]\n"
                         "run = echo 3 >>$XCMISS_VARIANT; echo run >>log"),
                     0);
    assert_string_equal(scratch_read("log"), "begin\nrun\nrun\nend\n");
    assert_string_equal(scratch_read("b"), "1\n2\n3\n4\n");
}

static void workloads_run_at_once(void **state G_GNUC_UNUSED)
{
    assert_int_equal(run(ONE_PAIR "timeout = 60s\nsetup = mkfifo pipe\n" VARIANTS
                                  "[workload w]\nrun = echo 7 >pipe\n"
                                  "[workload r]\nrun = cat pipe\nscore = (\\d)\nbetter = lower"),
                     0);
    assert_contains(scratch_read("runs/b/001.json"), "\"value\": 7.0");
}

static void a_run_tells_its_sweep_scores_and_questions(void **state G_GNUC_UNUSED)
{
    struct utsname dom0;

    assert_int_equal(run(ONE_PAIR "primary = (host):rate ,mpki\n[variant size]\nsweep = 4, 16\n"
                                  "[workload w]\nrun = echo $XCMISS_VALUE ops, p99 2.5\n"
                                  "score.rate = (\\d+) ops\nbetter.rate = higher\n"
                                  "Score p99: p99 (\\S+)\nbetter p99 = lower\nunit.p99 = ms"),
                     0);
    assert_string_equal(
        stored("runs/size-16/001.json", "scores"),
        "[{\"workload\":\"w\",\"value\":16.0,\"better\":\"higher\",\"name\":\"rate\"},"
        "{\"workload\":\"w\",\"value\":2.5,\"better\":\"lower\",\"name\":\"p99\",\"unit\":\"ms\"}"
        "]");
    assert_string_equal(stored("runs/size-4/001.json", "sweep"),
                        "{\"name\":\"size\",\"value\":\"4\"}");
    assert_string_equal(stored("runs/size-4/001.json", "primary"), "[\"(host):rate\",\"mpki\"]");
    uname(&dom0);
    assert_contains(stored("runs/size-4/001.json", "dom0_kernel"), dom0.release);
}

static void only_a_good_run_keeps_its_recording(void **state G_GNUC_UNUSED)
{
    assert_int_equal(run(ONE_PAIR
                         "record = yes\n" VARIANTS "[workload w]\n"
                         "run = [ $XCMISS_VARIANT = b ] || echo 1\nscore = (1)\nbetter = lower"),
                     -1);
    assert_string_equal(stored("runs/a/001.json", "recording"), "\"recordings/001.xcm\"");
    assert_true(holds_data("runs/a/recordings/001.xcm"));
    assert_int_equal(rmdir("runs/b/recordings"), 0);
}

static void a_folder_runs_again_with_its_own_scripts(void **state G_GNUC_UNUSED)
{
    scratch_write("bench", "#!/bin/sh\n. lib/inner.sh key\n");
    scratch_write("lib/inner.sh", "echo 7\n");
    scratch_write("key", "secret");
    assert_int_equal(
        run(ONE_PAIR VARIANTS "[workload w]\nrun = ./bench\nscore = (\\d)\nbetter = lower"), 0);
    assert_false(scratch_has("runs/ab-source/key"));
    unlink("x.ini");
    scratch_write("lib/inner.sh", "echo 8\n");

    assert_int_equal(start((struct sequence_options){.file = "runs", .output = "again"}), 0);
    assert_contains(stored("again/b/001.json", "scores"), "7.0");
    assert_string_not_equal(stored("again/b/001.json", "id"), stored("runs/b/001.json", "id"));
    assert_int_equal(folder_saved_seed("again"), folder_saved_seed("runs"));
    assert_int_equal(start((struct sequence_options){.file = "lib", .output = "again"}), -1);
    assert_contains(failure_message(), "name the experiment's file");
}

static void one_pair_runs_only_on_its_own_xen(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) variants = g_ptr_array_new();
    struct sequence_options options = {
        .file = "x.ini", .output = "runs", .pair = 2, .variants = variants};

    scratch_write("x.ini",
                  "[experiment]\nduration = 1ms\n[variant a]\n[variant b]\nxen-args = smt=0");
    assert_int_equal(start(options), -1);
    assert_contains(failure_message(), "[variant b] needs smt=0");
    g_ptr_array_add(variants, "a");
    assert_int_equal(start(options), 0);
    assert_true(scratch_has("runs/a/002.json"));
    assert_false(scratch_has("runs/a/001.json"));
    options.pair = 11;
    assert_int_equal(start(options), -1);
    assert_contains(failure_message(), "no such run");
}

static void a_failure_is_never_stored_as_a_run(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"[workload w]\nrun = echo oops; exit 3",
         "oops\n\nFailed: [workload w] 'echo oops; exit 3' "
         "exited with status 3"},
        {"[workload w]\nrun = sleep 1000\ntimeout = 20ms", "timed out after 0.02 s"},
        {"[workload w]\nrun = kill -9 $$", "killed by signal 9"},
        {"[workload w]\nrun = true\ndomain = wbe1", "none of that name ran"},
        {"[workload w]\nrun = sleep 1000\n[workload x]\nrun = true\nbackground = on",
         "ended before"},
        {"setup = false\n[workload w]\nrun = true", "[variant b] 'false' exited with status 1"},
        {"setup = sleep 1000\ntimeout = 20ms\n[workload w]\nrun = true", "timed out"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(ONE_PAIR VARIANTS, cases[i][0], NULL);

        unlink("runs/a/001.json");
        assert_int_equal(run(text), -1);
        assert_contains(failure_message(), "of 2 runs failed");
        assert_contains(scratch_read("runs/b/001.failed"), cases[i][1]);
        assert_false(scratch_has("runs/b/001.json"));
    }
}

static void hopeless_experiments_stop_early(void **state G_GNUC_UNUSED)
{
    assert_int_equal(run(VARIANTS "[workload w]\nrun = false"), -1);
    assert_contains(failure_message(), "failed 3 times in a row");
    assert_false(scratch_has("runs/a/004.failed"));

    assert_int_equal(run(VARIANTS "teardown = echo >>b; false\n[workload w]\nrun = true"), -1);
    assert_contains(failure_message(), "the teardown of [variant b] did not succeed");
    assert_string_equal(scratch_read("b"), "\n");
}

static void pairs_can_be_added_but_nothing_else(void **state G_GNUC_UNUSED)
{
    assert_int_equal(run(ONE_PAIR VARIANTS "[workload w]\nrun = echo $XCMISS_PAIR >>log"), 0);
    assert_int_equal(run("# more\n[experiment]\npairs = 2\n" VARIANTS
                         "[workload w]\nrun = echo $XCMISS_PAIR >>log"),
                     0);
    assert_string_equal(scratch_read("log"), "1\n1\n2\n2\n");
    assert_int_equal(run(ONE_PAIR VARIANTS "[workload w]\nrun = true"), -1);
    assert_contains(failure_message(), "[workload w] run has changed");
}

static void a_strange_folder_is_left_alone(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][3] = {
        {"runs/a/001.json", "precious", "not this experiment's"},
        {"runs/ab-state.json", "{\"version\": 1", "damaged"},
        {"runs/ab-state.json", "{\"version\": 2}", "from a later xcmiss"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_write(cases[i][0], "%s", cases[i][1]);
        assert_int_equal(run(ONE_PAIR "duration = 1ms\n" VARIANTS), -1);
        assert_contains(failure_message(), cases[i][2]);
        assert_string_equal(scratch_read(cases[i][0]), cases[i][1]);
    }
}

static void a_folder_has_one_experiment_at_a_time(void **state G_GNUC_UNUSED)
{
    struct folder held;

    assert_int_equal(folder_open(&held, "runs"), 0);
    assert_int_equal(run(ONE_PAIR "duration = 1ms\n" VARIANTS), -1);
    assert_contains(failure_message(), "another 'xcmiss ab' is at work in 'runs'");
    folder_close(&held);
}

/* A host with one guest, which has one vCPU. */
static struct host *host_with(const char *name, int id, int weight, const char *soft)
{
    json_auto_t *json = json_pack("{s:[{s:s, s:i, s:i, s:{s:i, s:i}, s:[{s:s, s:s}]}]}", "domains",
                                  "name", name, "id", id, "pool", 0, "settings", "weight", weight,
                                  "cap", 0, "vcpus", "hard", "all", "soft", soft);

    return host_from_json(json);
}

static struct host_domain *guest_of(const struct host *host)
{
    return &g_array_index(host->domains, struct host_domain, 0);
}

static const char *soft_affinity(const struct host *host)
{
    return g_array_index(guest_of(host)->vcpus, struct host_vcpu, 0).soft;
}

static void only_an_experiments_own_changes_are_undone(void **state G_GNUC_UNUSED)
{
    json_auto_t *guests = json_pack("{s:b}", "named", true);

    for (int named = 0; named < 2; named++) {
        const char *name = named ? "named" : "other";
        g_autoptr(Host) before = host_with(name, 1, 256, "all");
        g_autoptr(Host) after_setup = host_with(name, 1, 512, "all");
        g_autoptr(Host) later = host_with(name, 1, 512, "1");
        g_autofree char *others =
            changes_keep_others(&(struct changes){before, after_setup, later, guests});

        assert_int_equal(guest_of(before)->settings[SETTING_WEIGHT], 256);
        assert_string_equal(soft_affinity(before), named ? "all" : "1");
        assert_string_equal(others ?: "", named ? "" : "'other'");
    }
}

static void a_guest_made_anew_keeps_its_soft_affinity(void **state G_GNUC_UNUSED)
{
    g_autoptr(Host) before = host_with("web1", 1, 256, "0-3");
    g_autoptr(Host) remade = host_with("web1", 2, 512, "4-7");
    struct changes changes = {before, remade, remade, NULL};

    assert_null(changes_keep_others(&changes));
    changes_follow_names(&changes, remade);
    assert_int_equal(guest_of(before)->id, 2);
    assert_int_equal(guest_of(before)->settings[SETTING_WEIGHT], 256);
    assert_string_equal(soft_affinity(before), "4-7");
}

static void what_a_variant_leaves_behind_is_noticed(void **state G_GNUC_UNUSED)
{
    json_auto_t *guests = json_pack("{s:b}", "web1", true);
    g_autoptr(Host) before = host_with("web1", 1, 256, "all");
    g_autoptr(Host) moved = host_with("web1", 1, 256, "all");
    g_autoptr(Host) other = host_with("noisy", 2, 256, "all");

    guest_of(moved)->pool = 1;
    assert_int_equal(changes_check_undone(&(struct changes){before, moved, moved, guests}, moved),
                     -1);
    assert_int_equal(changes_check_undone(&(struct changes){before, other, other, guests}, other),
                     -1);
    assert_contains(failure_message(), "'noisy' is still there");
    assert_int_equal(changes_check_undone(&(struct changes){other, before, before, guests}, before),
                     -1);
    assert_contains(failure_message(), "'noisy' has gone");
    /* Somebody else has started it, after the setup. */
    assert_int_equal(changes_check_undone(&(struct changes){before, before, other, guests}, other),
                     0);
}

static enum domain_state state_by_files(unsigned domid G_GNUC_UNUSED)
{
    if (scratch_has("gone"))
        return DOMAIN_GONE;
    return scratch_has("paused") ? DOMAIN_PAUSED : DOMAIN_RUNNING;
}

static void a_run_fails_with_its_guest_or_with_xcmiss(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"run = : >paused", "the guest 'web1' was paused during the run"},
        {"run = : >gone; sleep 1000", "the guest 'web1' ended during the run"},
        {"run = sleep 1000\nbackground = yes\n[workload x]\nrun = : >gone", "'web1' ended"},
        {"run = kill -STOP $PPID; sleep 0.01; kill -CONT $PPID",
         "xcmiss was stopped during the run"},
    };

    fake.state_of = state_by_files;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(
            ONE_PAIR "[variant a]\nsetup = rm -f paused gone\n"
                     "[variant b]\nsetup = rm -f gone paused\n[workload w]\ndomain = web1\n",
            cases[i][0], NULL);

        assert_int_equal(run(text), -1);
        assert_contains(scratch_read("runs/b/001.failed"), cases[i][1]);
        assert_false(scratch_has("runs/b/001.json"));
    }
}

static void a_guest_that_ends_between_runs_fails_the_later_ones(void **state G_GNUC_UNUSED)
{
    fake.state_of = state_by_files;
    assert_int_equal(run("[experiment]\nduration = 1ms\nguests = web1\n[variant a]\n"
                         "[variant b]\nteardown = [ $XCMISS_PAIR = 1 ] || : >gone"),
                     -1);
    assert_contains(scratch_read("runs/b/003.failed"), "'web1' is not running, but it was in");
    assert_false(scratch_has("runs/a/003.json"));
}

static void a_workload_may_wait_for_its_guest_to_end(void **state G_GNUC_UNUSED)
{
    fake.state_of = state_by_files;
    assert_int_equal(run(ONE_PAIR
                         "[variant a]\nteardown = rm gone\n[variant b]\nteardown = rm ./gone\n"
                         "[workload w]\ndomain = web1\nrun = : >gone"),
                     0);
}

static enum domain_state state_after_a_stall(unsigned domid G_GNUC_UNUSED)
{
    if (!unlink("stall")) {
        watch_stall_us = G_USEC_PER_SEC / 10;
        g_usleep(G_USEC_PER_SEC * 3 / 4);
    }
    return DOMAIN_RUNNING;
}

static void a_run_fails_if_xcmiss_is_starved(void **state G_GNUC_UNUSED)
{
    fake.state_of = state_after_a_stall;
    assert_int_equal(run(ONE_PAIR VARIANTS "[workload w]\ndomain = web1\nrun = : >stall; sleep 30"),
                     -1);
    assert_contains(scratch_read("runs/b/001.failed"), "xcmiss was held up for");
    assert_false(scratch_has("runs/b/001.json"));
}

static void any_later_experiment_undoes_a_killed_one(void **state G_GNUC_UNUSED)
{
    GPid killed = fork();

    if (!killed)
        _exit(run(ONE_PAIR
                  "teardown = echo end >>log\n[variant a]\n[variant b]\n"
                  "teardown = echo $XCMISS_VARIANT >>log\n"
                  "[workload w]\nrun = [ $XCMISS_VARIANT = a ] || [ -e log ] || kill -9 $PPID"));
    waitpid(killed, NULL, 0);
    assert_false(scratch_has("log"));
    scratch_write("y.ini", ONE_PAIR "duration = 1ms\nsetup = echo new >>log\n" VARIANTS);
    assert_int_equal(start((struct sequence_options){.file = "y.ini", .output = "other"}), 0);
    assert_string_equal(scratch_read("log"), "b\nend\nnew\n");
    assert_int_equal(start((struct sequence_options){.file = "runs", .output = "runs"}), 0);
    assert_string_equal(scratch_read("log"), "b\nend\nnew\nb\nend\n");
}

static void events_that_do_not_fit_are_spread_over_repeats(void **state G_GNUC_UNUSED)
{
    static const char *const codes[] = {"r01c4", "r02c4", "r04c4", "r08c4", "r10c4", "r20c4",
                                        "r40c4", "r01c5", "r02c5", "r04c5", "r10c5", NULL};
    g_autofree char *events = g_strjoinv(", ", (char **)codes);
    g_autofree char *text = g_strconcat(ONE_PAIR "duration = 1ms\nevents = ", events,
                                        "\n[variant a]\n[variant b]\nsetup = echo >>log", NULL);

    assert_int_equal(run(text), 0);

    json_auto_t *json = json_load_file("runs/b/001.json", 0, NULL);
    json_t *repeats = json_object_get(json_object_get(json, "experiment"), "repeats"), *repeat;
    size_t i;

    assert_true(json_array_size(repeats) > 0);
    assert_int_equal(strlen(scratch_read("log")), 1 + json_array_size(repeats));
    json_array_foreach (repeats, i, repeat)
        assert_string_equal(json_string_value(json_array_get(json_object_get(repeat, "events"), 0)),
                            "instructions");
    for (const char *const *code = codes; *code; code++)
        assert_contains(scratch_read("runs/b/001.json"), *code);
}

#define on_host(test) cmocka_unit_test_setup_teardown(test, boot, scratch_leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_host(commands_run_in_order),
        on_host(workloads_run_at_once),
        on_host(a_run_tells_its_sweep_scores_and_questions),
        on_host(only_a_good_run_keeps_its_recording),
        on_host(a_folder_runs_again_with_its_own_scripts),
        on_host(one_pair_runs_only_on_its_own_xen),
        on_host(a_failure_is_never_stored_as_a_run),
        on_host(hopeless_experiments_stop_early),
        on_host(pairs_can_be_added_but_nothing_else),
        on_host(a_strange_folder_is_left_alone),
        on_host(a_folder_has_one_experiment_at_a_time),
        on_host(only_an_experiments_own_changes_are_undone),
        on_host(a_guest_made_anew_keeps_its_soft_affinity),
        on_host(a_run_fails_with_its_guest_or_with_xcmiss),
        on_host(a_guest_that_ends_between_runs_fails_the_later_ones),
        on_host(a_workload_may_wait_for_its_guest_to_end),
        on_host(a_run_fails_if_xcmiss_is_starved),
        on_host(any_later_experiment_undoes_a_killed_one),
        on_host(events_that_do_not_fit_are_spread_over_repeats),
        on_host(what_a_variant_leaves_behind_is_noticed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
