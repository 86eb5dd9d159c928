/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/text.h"
#include "base/units.h"

enum {
    MAX_OPTIONS = 32,
    FIRST_LONG_CODE = 256,
    HELP_COLUMN = 26,
};

const char *vendor_tables_path;

static void print_option(const struct option_spec *spec)
{
    int width = spec->letter ? printf("  -%c, --%s", spec->letter, spec->name)
                             : printf("      --%s", spec->name);

    if (spec->argument)
        width += printf(" %s", spec->argument);
    if (width + 2 > HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", spec->help);
}

static void print_help(const struct command_line *line, const char *command)
{
    printf("Usage: xcmiss %s %s\n\n%s\n\nOptions:\n", command, line->synopsis, line->description);
    for (const struct option_spec *spec = line->options; spec->name; spec++)
        print_option(spec);
    print_option(&(struct option_spec){.name = "help", .letter = 'h', .help = "show this help"});
}

static int choice_index(const char *choices, const char *word)
{
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);

    for (int i = 0; words[i]; i++)
        if (!g_ascii_strcasecmp(words[i], word))
            return i;
    return -1;
}

static int set_choice(const struct option_spec *spec, const char *value)
{
    int index = choice_index(spec->argument, value);

    if (index < 0)
        return fail("'%s' is not one of %s", value, spec->argument);
    if (spec->kind == OPTION_FORMAT)
        *(enum format *)spec->target = format_named(value);
    else
        *(int *)spec->target = index;
    return 0;
}

static int set_duration(const struct option_spec *spec, const char *value)
{
    bool bare =
        spec->kind == OPTION_MILLISECONDS && *value && !value[strspn(value, G_CSET_DIGITS ". ")];
    g_autofree char *time = g_strconcat(value, bare ? "ms" : "", NULL);

    if (parse_duration(time, spec->target) < 0)
        return -1;
    return *(uint64_t *)spec->target ? 0 : fail("the time must be above 0");
}

static int set_option(const struct option_spec *spec, const char *value, bool repeated)
{
    switch (spec->kind) {
    case OPTION_FLAG:
        *(bool *)spec->target = true;
        return 0;
    case OPTION_JOINED:
        if (repeated)
            value = text_keep(g_strjoin(",", *(const char **)spec->target, value, NULL));
        /* fall through */
    case OPTION_STRING:
        *(const char **)spec->target = value;
        return *value ? 0 : fail("%s is empty", spec->argument);
    case OPTION_LIST:
        g_ptr_array_add(spec->target, (char *)value);
        return 0;
    case OPTION_COUNT:
        if (!g_ascii_string_to_unsigned(value, 10, 1, INT64_MAX, spec->target, NULL))
            return fail("'%s' is not a whole number above 0", value);
        return 0;
    case OPTION_NUMBER:
        return parse_number(value, spec->target);
    case OPTION_DURATION:
    case OPTION_MILLISECONDS:
        return set_duration(spec, value);
    case OPTION_OFFSET:
        return parse_duration(value, spec->target);
    case OPTION_SIZE:
        return parse_size(value, spec->target);
    case OPTION_CHOICE:
    case OPTION_FORMAT:
        break;
    }
    return set_choice(spec, value);
}

static int option_code(const struct command_line *line, int index)
{
    return line->options[index].letter ? line->options[index].letter : FIRST_LONG_CODE + index;
}

static int option_index(const struct command_line *line, int code)
{
    for (int i = 0; line->options[i].name; i++)
        if (option_code(line, i) == code)
            return i;
    return -1;
}

static int fail_extension(const char *path, const char *command, const char *choices)
{
    g_auto(GStrv) names = g_strsplit(choices, "|", -1);
    g_autoptr(GString) extensions = g_string_new(NULL);

    for (char **name = names; *name; name++) {
        if (name != names)
            g_string_append(extensions, name[1] ? ", " : " or ");
        g_string_append(extensions, format_extension(format_named(*name)));
    }
    return fail_usage("-o %s: %s cannot write a %s file. End the name in %s", path, command,
                      strrchr(path, '.'), extensions->str);
}

/* FILE's extension is the default for --format, and must not promise what cannot be written. */
static int follow_extension(const struct command_line *line, const char *const given[],
                            const char *command)
{
    int output = option_index(line, 'o');

    if (output < 0 || !given[output] || strcmp(line->options[output].argument, "FILE") != 0)
        return 0;

    const char *path = given[output];
    int format = format_of_file(path);

    if (!file_names_a_format(path))
        return 0;
    if (line->own_extension && g_ascii_strcasecmp(strrchr(path, '.'), line->own_extension))
        return fail_usage("-o %s: %s writes a format of its own, not a %s file. End the name in %s",
                          path, command, strrchr(path, '.'), line->own_extension);
    for (int i = 0; !line->own_extension && line->options[i].name; i++) {
        const struct option_spec *spec = &line->options[i];

        if (spec->kind != OPTION_FORMAT)
            continue;
        if (format < 0 || choice_index(spec->argument, format_name(format)) < 0)
            return fail_extension(path, command, spec->argument);
        if (!given[i])
            *(enum format *)spec->target = format;
    }
    return 0;
}

/* By its letter, or else by a long name. */
static const struct foreign_option *find_foreign(const struct command_line *line, int letter,
                                                 const char *name)
{
    for (const struct foreign_option *option = line->foreign; option && option->advice; option++) {
        g_auto(GStrv) names = g_strsplit(option->names, " ", -1);

        if (letter ? option->letter == letter : g_strv_contains((const char *const *)names, name))
            return option;
    }
    return NULL;
}

/* The mistake may be that the other tool gives the same letter another meaning. */
static int fail_option(const struct command_line *line, const struct option_spec *spec,
                       const char *mistake)
{
    const struct foreign_option *foreign = find_foreign(line, spec->letter, spec->name);

    if (!foreign)
        return fail_usage("%s", mistake);
    return fail_usage("%s. For %s's -%c: %s", mistake, line->foreign_tool, spec->letter,
                      foreign->advice);
}

static int reject(const struct command_line *line, int code, char **argv)
{
    int index = option_index(line, optopt);

    if (index >= 0 && code == ':') {
        const struct option_spec *spec = &line->options[index];

        return fail_option(line, spec,
                           text_keep(g_strdup_printf("--%s needs %s", spec->name, spec->argument)));
    }
    if (index >= 0)
        return fail_usage("--%s takes no value", line->options[index].name);

    const char *word = argv[optind - 1];
    g_autofree char *typed =
        optopt ? g_strdup_printf("-%c", optopt) : g_strndup(word, strcspn(word, "="));
    const struct foreign_option *foreign = find_foreign(line, optopt, typed + 2);

    if (foreign)
        return fail_usage("%s is an option of %s: %s", typed, line->foreign_tool, foreign->advice);
    return fail_usage("there is no option '%s': see 'xcmiss %s --help'", typed, argv[0]);
}

static int parse_options(const struct command_line *line, int argc, char **argv)
{
    struct option longs[MAX_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    const char *given[MAX_OPTIONS] = {0};
    /* With a command to come, a stray word ends the options: what follows is not ours. */
    g_autoptr(GString) shorts = g_string_new(line->takes_command ? "+:h" : ":h");

    for (int i = 0; line->options[i].name; i++) {
        const struct option_spec *spec = &line->options[i];
        bool has_value = spec->kind != OPTION_FLAG;

        g_assert(i < MAX_OPTIONS);
        longs[i + 1] = (struct option){spec->name, has_value, NULL, option_code(line, i)};
        if (spec->letter)
            g_string_append_printf(shorts, has_value ? "%c:" : "%c", spec->letter);
    }

    optind = 0;
    for (int code; (code = getopt_long(argc, argv, shorts->str, longs, NULL)) != -1;) {
        int index = option_index(line, code);

        if (code == 'h') {
            print_help(line, argv[0]);
            exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
        }
        if (index < 0)
            return reject(line, code, argv);

        const struct option_spec *spec = &line->options[index];

        /* Letting the last one win would silently drop a file or a domain. */
        if (spec->kind == OPTION_STRING && given[index])
            return fail_usage("--%s is given twice: give it once", spec->name);
        if (set_option(spec, optarg, given[index]) < 0)
            return fail_option(
                line, spec, text_keep(g_strdup_printf("--%s: %s", spec->name, failure_message())));
        given[index] = optarg;
    }
    return follow_extension(line, given, argv[0]);
}

int options_parse(struct command_line *line, int argc, char **argv)
{
    line->command = NULL;
    for (int i = 1; line->takes_command && i < argc; i++)
        if (!strcmp(argv[i], "--")) {
            line->command = argv + i + 1;
            argc = i;
        }
    if (parse_options(line, argc, argv) < 0)
        return -1;
    if (line->command && !line->command[0])
        return fail_usage("a command must follow '--'");

    line->operands = argv + optind;
    line->operand_count = argc - optind;
    if (line->operand_count > line->max_operands)
        return fail_usage("'%s' is not expected here: %s", line->operands[line->max_operands],
                          line->takes_command ? "put '--' before a command" : "see --help");
    if (line->operand_count < line->min_operands)
        return fail_usage("an argument is missing: xcmiss %s %s", argv[0], line->synopsis);
    return 0;
}
