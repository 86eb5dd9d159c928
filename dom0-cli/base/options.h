/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line. Options that several commands have are defined here, once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/format.h"

/* What an option's target points to. It keeps its value unless the option is given. */
enum option_kind {
    OPTION_FLAG,         /* bool */
    OPTION_STRING,       /* const char * */
    OPTION_JOINED,       /* const char *: the values of all uses, with commas between */
    OPTION_LIST,         /* GPtrArray: each use adds its const char * */
    OPTION_COUNT,        /* uint64_t, above 0 */
    OPTION_NUMBER,       /* double, finite */
    OPTION_DURATION,     /* uint64_t: nanoseconds, above 0 */
    OPTION_MILLISECONDS, /* The same, but a bare number is milliseconds */
    OPTION_OFFSET,       /* uint64_t: nanoseconds, 0 or more */
    OPTION_SIZE,         /* uint64_t: bytes */
    OPTION_CHOICE,       /* int: the position of the word in `argument`, which reads "a|b|c" */
    OPTION_FORMAT, /* enum format, one of those in `argument`; by default from FILE's extension */
};

struct option_spec {
    const char *name;
    char letter; /* 0 for none. */
    enum option_kind kind;
    void *target;
    const char *argument; /* Its name in the help; NULL for a flag. */
    const char *help;
};

/* --vendor-tables, or NULL. It holds for every list of events in the process. */
extern const char *vendor_tables_path;

/* clang-format off */
#define VENDOR_TABLES_OPTION \
    {"vendor-tables", 0, OPTION_STRING, &vendor_tables_path, "PATH", \
     "take event names from Intel's or perf's JSON tables"}
#define EVENTS_OPTION(target) \
    {"events", 'e', OPTION_JOINED, target, "EVENTS", \
     "comma-separated events to count: see 'xcmiss list'"}, VENDOR_TABLES_OPTION
#define OUTPUT_OPTION(target) {"output", 'o', OPTION_STRING, target, "FILE", "write to FILE"}
#define FORCE_OPTION(target) {"force", 0, OPTION_FLAG, target, NULL, "replace FILE if it exists"}
#define FORMAT_OPTION(target, choices) \
    {"format", 0, OPTION_FORMAT, target, choices, "output format (default: FILE's extension, else text)"}
#define BY_OPTION(target, choices) {"by", 0, OPTION_CHOICE, target, choices, "what to print a row for"}
#define DOMAIN_OPTION(target) \
    {"domain", 0, OPTION_STRING, target, "GLOB", "only these domains, by name, id or UUID: web,db*,3"}
#define DURATION_OPTION(target) \
    {"duration", 'd', OPTION_DURATION, target, "SECONDS", "stop after this long, as in 5, 0.5, 10ms or 2m"}
/* clang-format on */

/* An option of another tool, which people type out of habit. */
struct foreign_option {
    char letter;        /* 0 for none. */
    const char *names;  /* Its long names, with spaces between. */
    const char *advice; /* What to type here, or why there is nothing. */
};

struct command_line {
    const char *synopsis;                 /* What follows "xcmiss NAME" in the help. */
    const char *description;              /* Whole lines, but for the last newline. */
    const struct option_spec *options;    /* Ends with {0}. */
    const char *foreign_tool;             /* The tool that this command resembles; or NULL. */
    const struct foreign_option *foreign; /* Its options that we lack. Ends with {0}. */
    const char *own_extension; /* Set if -o FILE has a format of its own, whatever --format says. */
    int min_operands, max_operands;
    bool takes_command; /* Whatever follows "--" is a command, and not operands. */

    /* Results, which point into argv. */
    char **operands;
    int operand_count;
    char **command; /* NULL if there is none. */
};

/* Fills in the targets and the results, or fails with EXIT_USAGE. --help prints and exits. */
int options_parse(struct command_line *line, int argc, char **argv);
