/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xcmiss boot: GRUB entries for Xen builds. */
#include <string.h>

#include "base/fail.h"
#include "base/json.h"
#include "base/options.h"
#include "base/text.h"
#include "commands/commands.h"
#include "grub/grub.h"
#include "render/table.h"

struct request {
    const char *operand, *name, *xen_args;
    enum format format;
};

static int add(struct grub *grub, const struct request *request)
{
    g_autofree char *folder = g_canonicalize_filename(request->operand, NULL);
    g_autofree char *name = request->name ? g_strdup(request->name) : g_path_get_basename(folder);
    bool replaces = grub_has(grub, name);
    struct xen_build build;

    if (xen_build_read(request->operand, &build))
        return -1;
    if (grub_add(grub, name, &build, request->xen_args ?: ""))
        return -1;
    printf("%s %s (build id %s). The default entry is unchanged.\n"
           "To try it: xcmiss boot once %s, then reboot.\n",
           replaces ? "Replaced" : "Added", name, build.id, name);
    return 0;
}

static int once(struct grub *grub, const struct request *request)
{
    if (grub_once(grub, request->operand))
        return -1;
    printf("The next boot, and only that one, runs %s.\n", request->operand);
    return 0;
}

static int refresh(struct grub *grub, const struct request *request G_GNUC_UNUSED)
{
    return grub_refresh(grub);
}

static int remove_build(struct grub *grub, const struct request *request)
{
    if (grub_remove(grub, request->operand))
        return -1;
    printf("Removed %s.\n", request->operand);
    return 0;
}

static void print_fact(const json_t *status, const char *key, const char *label, const char *absent)
{
    g_autofree char *text = text_printable(text_at(status, key) ?: absent);

    printf("%-16s%s\n", label, text);
}

static void warn_if_old(const json_t *build)
{
    if (!text_at(build, "older_than"))
        return;

    g_autofree char *name = text_printable(text_at(build, "name"));

    printf("\n%s is Xen %s, and lacks the fixes of this host's %s.\n"
           "Repeat 'make xen' and 'xcmiss boot add' for it.\n",
           name, text_at(build, "xen_version"), text_at(build, "older_than"));
}

static int show_status(struct grub *grub, const struct request *request)
{
    json_auto_t *status = grub_status(grub);
    g_autoptr(Table) table = table_new();
    json_t *build;
    size_t i;

    if (request->format == FORMAT_JSON) {
        write_json(stdout, json_incref(status));
        return 0;
    }
    print_fact(status, "default", "Default entry:", "none");
    print_fact(status, "inherits", "Boot line from:", "none: no entry boots Xen");
    print_fact(status, "running", "This boot:", "not one of these builds");
    print_fact(status, "next", "Next boot:", "the default entry");
    print_fact(status, "one_shot_problem", "One-shot boots:", "possible");

    table_column(table, "name", "NAME", ALIGN_LEFT);
    table_column(table, "build_id", "BUILD ID", ALIGN_LEFT);
    table_column(table, "xen_args", "ADDED OPTIONS", ALIGN_LEFT);
    json_array_foreach (json_object_get(status, "builds"), i, build) {
        table_text(table, text_at(build, "name"));
        table_text(table, text_at(build, "build_id"));
        table_text(table, text_at(build, "xen_args"));
    }
    puts(table_row_count(table) ? "" : "\nNo builds have been added.");
    if (table_row_count(table))
        table_write(table, FORMAT_TEXT, stdout);
    json_array_foreach (json_object_get(status, "builds"), i, build)
        warn_if_old(build);
    return 0;
}

static const struct action {
    const char *name, *operand;
    int (*run)(struct grub *grub, const struct request *request);
} actions[] = {
    {"add", "the folder of a build", add},
    {"once", "the name of a build", once},
    {"refresh", NULL, refresh},
    {"remove", "the name of a build", remove_build},
    {"status", NULL, show_status},
    {0},
};

int command_boot(int argc, char **argv)
{
    struct request request = {0};
    const struct option_spec options[] = {
        {"name", 0, OPTION_STRING, &request.name, "NAME",
         "for add: the entry's name (default: that of DIR)"},
        {"xen-args", 0, OPTION_STRING, &request.xen_args, "TEXT",
         "for add: options to append to Xen's boot line"},
        {"format", 0, OPTION_FORMAT, &request.format, "text|json", "for status"},
        {0},
    };
    struct command_line line = {
        .synopsis = "add DIR | once NAME | status | refresh | remove NAME",
        .description =
            "Try your own build of Xen on this host. Each build gets a GRUB entry, with the\n"
            "host's kernel and boot line. This command never changes the default entry, and\n"
            "never reboots.\n\n"
            "  add DIR      copy a build from 'make xen' to /boot, and give it an entry\n"
            "  once NAME    boot it the next time only\n"
            "  status       show the builds, and what boots next\n"
            "  refresh      give the entries the host's current kernel\n"
            "  remove NAME  delete the build and its entry\n\n"
            "Examples:\n"
            "  xcmiss boot add build/xen/mine --xen-args sched=credit\n"
            "  xcmiss boot once mine   # then reboot",
        .options = options,
        .min_operands = 1,
        .max_operands = 2,
    };
    const struct action *action = actions;

    if (options_parse(&line, argc, argv))
        return -1;
    while (action->name && strcmp(action->name, line.operands[0]) != 0)
        action++;
    if (!action->name)
        return fail_usage("there is no 'boot %s': use add, once, status, refresh or remove",
                          line.operands[0]);
    if (line.operand_count != 1 + !!action->operand)
        return fail_usage("'boot %s' takes %s", action->name, action->operand ?: "no argument");
    if (action->run != add && (request.name || request.xen_args))
        return fail_usage("--name and --xen-args are for 'boot add'");
    request.operand = action->operand ? line.operands[1] : NULL;

    g_autoptr(Grub) grub = grub_open("/");

    return grub ? action->run(grub, &request) : -1;
}
