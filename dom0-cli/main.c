/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "commands/commands.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"top", command_top, "show each domain's misses, live"},
    {"stat", command_stat, "print each domain's totals over a time or a command"},
    {"trace", command_trace, "print a line for each vCPU switch"},
    {"record", command_record, "record every vCPU switch to a file"},
    {"report", command_report, "explain where the misses in a recording come from"},
    {"compare", command_compare, "tell whether misses changed between sets of runs"},
    {"ab", command_ab, "run an A/B experiment, and compare its variants"},
    {"boot", command_boot, "manage GRUB entries for Xen builds"},
    {"allow", command_allow, "let a domain count regions of its own programs"},
    {"profile", command_profile, "sample the code in which events happen, for perf report"},
    {"list", command_list, "list the events of this CPU, and its free counters"},
    {"doctor", command_doctor, "check that this host can count, and test the counts"},
    {NULL, NULL, NULL},
};

static void print_usage(FILE *out)
{
    fputs("Usage: xcmiss COMMAND [OPTION...]\n\n"
          "Count the cache misses of each Xen domain, and tell whether a change to the\n"
          "scheduler moves them. Start with 'xcmiss doctor', then try 'xcmiss top'.\n\n"
          "Commands:\n",
          out);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  %-9s%s\n", command->name, command->summary);
    fputs("\n'xcmiss COMMAND --help' gives a command's examples and options.\n", out);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (argc > 2 && !strcmp(argv[1], "help")) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("xcmiss " XCMISS_VERSION);
        return EXIT_SUCCESS;
    }
    for (const struct command *command = commands; command->name; command++)
        if (!strcmp(argv[1], command->name))
            return command->run(argc - 1, argv + 1);
    return fail_usage("there is no command '%s': see 'xcmiss --help'", argv[1]);
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers in our output never follow the locale. */
    setlocale(LC_CTYPE, "");

    int status = dispatch(argc, argv);

    if (status >= 0 && (fflush(stdout) || ferror(stdout)))
        status = fail("cannot write to standard output: %s", strerror(errno));
    if (status >= 0)
        return status;
    notice("%s", failure_message());
    return failure_status();
}
