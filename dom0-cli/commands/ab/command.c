/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xcmiss ab: runs an experiment, and compares its variants. */
#include "base/fail.h"
#include "base/options.h"
#include "commands/ab/resume.h"
#include "commands/ab/sequence.h"
#include "commands/commands.h"
#include "comparison/compare.h"

int command_ab(int argc, char **argv)
{
    g_autoptr(GPtrArray) variants = g_ptr_array_new();
    struct sequence_options run = {.host_files = HOST_FILES, .variants = variants};
    bool resume = false, cancel = false;
    const struct option_spec options[] = {
        {"output", 'o', OPTION_STRING, &run.output, "DIR", "store the runs in DIR/VARIANT/"},
        {"format", 0, OPTION_FORMAT, &run.format, COMPARE_FORMATS,
         "output format of the comparison"},
        {"aa", 0, OPTION_FLAG, &run.aa, NULL,
         "measure noise: compare the first variant with itself"},
        {"dry-run", 0, OPTION_FLAG, &run.dry_run, NULL,
         "check the experiment and show its plan; run nothing"},
        {"allow-reboot", 0, OPTION_FLAG, &run.allow_reboot, NULL,
         "reboot this host, to compare builds or boot options"},
        {"cancel", 0, OPTION_FLAG, &cancel, NULL, "end the experiment that is rebooting this host"},
        {"resume", 0, OPTION_FLAG, &resume, NULL,
         "continue after such a reboot (systemd runs this)"},
        {"prepare", 0, OPTION_FLAG, &run.prepare, NULL,
         "only set up DIR, and list its missing runs as JSON"},
        {"pair", 0, OPTION_COUNT, &run.pair, "N",
         "only make the runs of pair N, on the running Xen"},
        {"variant", 0, OPTION_LIST, variants, "NAME", "with --pair: only this variant's run"},
        {"conclude", 0, OPTION_FLAG, &run.conclude, NULL, "only compare the runs that DIR holds"},
        {0},
    };
    struct command_line line = {
        .synopsis = "FILE -o DIR [OPTION...]",
        .description =
            "Find out whether a change to the scheduler moves the guests' misses. FILE names\n"
            "the variants to compare: settings, builds of Xen or boot options. xcmiss runs\n"
            "each of them several times, in random order, and prints a comparison. If it is\n"
            "interrupted, the same command resumes it.\n\n"
            "This file compares two time slices ('man xcmiss-ab' lists every key):\n\n"
            "  [experiment]\n"
            "  pairs = 10\n"
            "  duration = 5s\n"
            "  [variant base]\n"
            "  setup = xl sched-credit -s -t 30\n"
            "  [variant short-slice]\n"
            "  setup = xl sched-credit -s -t 1\n\n"
            "Examples:\n"
            "  xcmiss ab slices.ini --dry-run      # check the file, and show the plan\n"
            "  xcmiss ab slices.ini -o results     # run the experiment, or resume it\n"
            "  xcmiss ab results -o again          # repeat it, from its folder\n"
            "  xcmiss ab builds.ini -o builds --allow-reboot",
        .options = options,
        .max_operands = 1,
    };

    if (options_parse(&line, argc, argv))
        return -1;
    if ((resume || cancel) && argc > 2)
        return fail_usage(
            "--resume and --cancel take no other arguments, and are only for experiments that "
            "reboot: to resume any experiment, repeat the command that began it");
    if (resume || cancel)
        return resume ? resume_after_boot() : resume_cancel();
    if (!line.operand_count)
        return fail_usage("name an experiment file: see 'xcmiss ab --help'");
    run.file = line.operands[0];
    if (!run.output && g_file_test(run.file, G_FILE_TEST_IS_DIR))
        run.output = run.file;
    if (run.dry_run + run.prepare + run.conclude + (run.pair != 0) > 1)
        return fail_usage("give only one of --dry-run, --prepare, --pair and --conclude");
    if (variants->len && !run.pair)
        return fail_usage("--variant needs --pair N");
    if (!run.output && !run.dry_run)
        return fail_usage("name a folder for the runs with -o DIR");
    return sequence_start(&run);
}
