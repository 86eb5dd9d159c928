/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "grub/grub.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/json.h"
#include "base/process.h"
#include "base/text.h"
#include "grub/entry.h"
#include "grub/origin.h"

#define BLOCK_BEGIN "### BEGIN xcmiss: 'xcmiss boot' rewrites this block ###\n"
#define BLOCK_END "### END xcmiss ###\n"

struct grub {
    int lock;
    const char *root, *folder, *env_path, *custom_path, *builds_path;
    char *config, *custom;
    const char *saved_entry, *next_entry;
    struct menu *menu;
    json_t *builds; /* By name: {version, build_id, xen_args} */
};

/* A missing file reads as empty. */
static int read_text(const char *path, char **text)
{
    if (!access(path, F_OK))
        return file_read(path, text, NULL);
    *text = g_strdup("");
    return 0;
}

/* What follows `key` in the first of the parts of `text` that starts with it; NULL for nothing. */
static const char *value_of(const char *text, const char *separators, const char *key)
{
    g_auto(GStrv) parts = g_strsplit_set(text, separators, -1);

    for (char **part = parts; *part; part++)
        if (g_str_has_prefix(*part, key) && (*part)[strlen(key)])
            return g_intern_string(*part + strlen(key));
    return NULL;
}

static int read_builds(struct grub *grub)
{
    g_autoptr(GDir) dir = g_dir_open(grub->builds_path, 0, NULL);
    const char *name;

    grub->builds = json_object();
    while (dir && (name = g_dir_read_name(dir))) {
        g_autofree char *path = g_build_filename(grub->builds_path, name, "entry.json", NULL);
        json_auto_t *build = json_load_file(path, 0, NULL);
        const char *id, *xen_args;
        int version;

        if (access(path, F_OK))
            continue;
        if (json_unpack(build, "{s:i, s:s, s:s}", "version", &version, "build_id", &id, "xen_args",
                        &xen_args) ||
            version != 1 || entry_check_name(name) || entry_check_xen_args(xen_args))
            return fail("%s is damaged, or from a later xcmiss: delete its folder", path);
        json_object_set(grub->builds, name, build);
    }
    return 0;
}

static int read_all(struct grub *grub)
{
    g_autofree char *config_path = g_build_filename(grub->folder, "grub.cfg", NULL);
    g_autofree char *environment = NULL;

    if (access(config_path, F_OK))
        return fail("there is no %s: xcmiss can manage only GRUB 2 as Debian sets it up",
                    config_path);
    grub->lock = open(grub->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (grub->lock < 0 || flock(grub->lock, LOCK_EX))
        return fail_on_file("lock", grub->folder);
    if (read_text(config_path, &grub->config))
        return -1;
    if (read_text(grub->custom_path, &grub->custom))
        return -1;
    if (read_text(grub->env_path, &environment))
        return -1;
    grub->saved_entry = value_of(environment, "\n", "saved_entry=");
    grub->next_entry = value_of(environment, "\n", "next_entry=");
    grub->menu = menu_parse(grub->config, grub->custom);
    return read_builds(grub);
}

struct grub *grub_open(const char *root)
{
    struct grub *grub = g_new0(struct grub, 1);

    grub->lock = -1;
    grub->root = g_intern_string(root);
    grub->folder = text_keep(g_build_filename(root, "boot/grub", NULL));
    grub->env_path = text_keep(g_build_filename(grub->folder, "grubenv", NULL));
    grub->custom_path = text_keep(g_build_filename(grub->folder, "custom.cfg", NULL));
    grub->builds_path = text_keep(g_build_filename(root, "boot/xcmiss", NULL));
    if (read_all(grub))
        g_clear_pointer(&grub, grub_close);
    return grub;
}

void grub_close(struct grub *grub)
{
    if (!grub)
        return;
    if (grub->lock >= 0) {
        /* GRUB replays no journal. */
        syncfs(grub->lock);
        close(grub->lock);
    }
    menu_free(grub->menu);
    json_decref(grub->builds);
    g_free(grub->config);
    g_free(grub->custom);
    g_free(grub);
}

/* GRUB clears next_entry by writing to the disk itself. Where it cannot, a panic boots for ever. */
static int check_one_shot(const struct grub *grub)
{
    static const char *const writable[] = {"ext2", "fat", "xfs", NULL};
    const char *path = access(grub->env_path, F_OK) ? grub->folder : grub->env_path;
    g_autofree char *layers = NULL;
    g_autofree char *filesystem = NULL;

    if (!grub->menu->has_one_shot)
        return fail("%s/grub.cfg has no one-shot entry (next_entry): run update-grub",
                    grub->folder);
    if (process_run(&layers, "grub-probe", "--target=abstraction", path, NULL))
        return -1;
    if (process_run(&filesystem, "grub-probe", "--target=fs", path, NULL))
        return -1;
    if (*layers || !g_strv_contains(writable, filesystem))
        return fail(
            "%s is on %s, where GRUB cannot clear a one-shot entry, so a build that panics "
            "would boot for ever: put /boot on a plain ext4 partition, or pick the build in "
            "GRUB's menu",
            grub->folder, *layers ? g_strdelimit(layers, "\n", ' ') : filesystem);
    return 0;
}

/* Debian runs the xl and daemons of the Xen release that has booted, and none if it lacks them. */
static int check_tools(const struct grub *grub, const char *release)
{
    g_autofree char *pattern = g_build_filename(grub->root, "usr/lib/xen-[0-9]*/bin/xl", NULL);
    g_autofree char *wanted = g_strdup_printf("/xen-%s/bin/xl", release ?: "");
    glob_t found = {0};
    bool fits = glob(pattern, 0, NULL, &found) || !release;

    for (size_t i = 0; i < found.gl_pathc; i++)
        fits |= g_str_has_suffix(found.gl_pathv[i], wanted);
    globfree(&found);
    if (!fits)
        return fail("the build is Xen %s, whose tools this host lacks: build the host's release "
                    "(make xen XEN_RELEASE=...), or install xen-utils-%s",
                    release, release);
    return 0;
}

static int check_menu(const struct grub *grub)
{
    if (!menu_host_xen(grub->menu, grub->saved_entry))
        return fail("%s/grub.cfg has no entry that boots Xen, so there is no boot line to copy: "
                    "install xen-system-amd64, or run update-grub",
                    grub->folder);
    if (!grub->menu->has_custom)
        return fail("%s/grub.cfg does not read custom.cfg: make /etc/grub.d/41_custom executable, "
                    "and run update-grub",
                    grub->folder);
    return 0;
}

int grub_check(struct grub *grub, const struct xen_build *build)
{
    if (check_menu(grub) || check_tools(grub, build->release))
        return -1;
    return check_one_shot(grub);
}

static GList *sorted_names(json_t *builds)
{
    GList *names = NULL;
    const char *name;
    json_t *build;

    json_object_foreach (builds, name, build)
        names = g_list_prepend(names, (char *)name);
    return g_list_sort(names, (GCompareFunc)strcmp);
}

static void write_block(GString *out, const struct grub *grub)
{
    const struct menu_item *host = menu_host_xen(grub->menu, grub->saved_entry);
    g_autoptr(GList) names = sorted_names(grub->builds);

    if (!names || !host)
        return;
    if (out->len && out->str[out->len - 1] != '\n')
        g_string_append_c(out, '\n');
    g_string_append(out, BLOCK_BEGIN);
    for (GList *name = names; name; name = name->next)
        entry_write(out, host, name->data,
                    text_at(json_object_get(grub->builds, name->data), "xen_args"));
    g_string_append(out, BLOCK_END);
}

static int check_default_stays(const struct grub *grub, const char *custom)
{
    g_autoptr(Menu) menu = menu_parse(grub->config, custom);
    const struct menu_item *before = menu_default(grub->menu, grub->saved_entry);
    const struct menu_item *after = menu_default(menu, grub->saved_entry);

    if (before && (!after || strcmp(before->title, after->title) != 0))
        return fail("this would change GRUB's default entry from '%s' to '%s': name the one you "
                    "want by its title or id in GRUB_DEFAULT, and run update-grub",
                    before->title, after ? after->title : "none");
    return 0;
}

/* custom.cfg with entries for grub->builds, and the rest of it as it is. NULL on failure. */
static char *compose_custom(const struct grub *grub)
{
    const char *begin = strstr(grub->custom, BLOCK_BEGIN);
    const char *end = strstr(begin ?: grub->custom, BLOCK_END);
    g_autoptr(GString) text = g_string_new_len(grub->custom, begin ? begin - grub->custom : -1);

    if (!begin != !end) {
        fail("the xcmiss block in %s lacks its BEGIN or END line: delete what is left of it",
             grub->custom_path);
        return NULL;
    }
    write_block(text, grub);
    if (end)
        g_string_append(text, end + strlen(BLOCK_END));
    return check_default_stays(grub, text->str) ? NULL : g_strdup(text->str);
}

static int store_custom(struct grub *grub, const char *text)
{
    g_free(grub->custom);
    grub->custom = g_strdup(text);
    return *text ? file_write(grub->custom_path, text, -1) : delete_file(grub->custom_path);
}

static int store_origin(const struct grub *grub, const char *name, const char *image)
{
    g_autofree char *folder = g_path_get_dirname(image);
    g_autofree char *original = g_build_filename(folder, "origin", NULL);
    g_autofree char *copy = g_build_filename(grub->builds_path, name, "origin", NULL);

    return access(original, F_OK) ? delete_file(copy) : file_copy(original, copy);
}

static int store_build(struct grub *grub, const char *name, const char *source)
{
    g_autofree char *image_path = g_build_filename(grub->builds_path, name, "xen.gz", NULL);
    g_autofree char *record_path = g_build_filename(grub->builds_path, name, "entry.json", NULL);
    g_autofree char *record = json_dumps(json_object_get(grub->builds, name), JSON_INDENT(2));

    if (file_copy(source, image_path))
        return -1;
    if (store_origin(grub, name, source))
        return -1;
    return file_write(record_path, record, -1);
}

int grub_add(struct grub *grub, const char *name, const struct xen_build *build,
             const char *xen_args)
{
    g_autofree char *custom = NULL;

    if (entry_check_name(name) || entry_check_xen_args(xen_args) || check_menu(grub) ||
        check_tools(grub, build->release))
        return -1;
    json_object_set_new(
        grub->builds, name,
        json_pack("{s:i, s:s, s:s}", "version", 1, "build_id", build->id, "xen_args", xen_args));
    custom = compose_custom(grub);
    if (!custom || store_build(grub, name, build->image))
        return -1;
    return store_custom(grub, custom);
}

bool grub_has(const struct grub *grub, const char *name)
{
    return json_object_get(grub->builds, name);
}

static int check_known(const struct grub *grub, const char *name)
{
    if (!grub_has(grub, name))
        return fail("there is no build '%s': 'xcmiss boot status' lists them", name);
    return 0;
}

int grub_refresh(struct grub *grub)
{
    g_autofree char *custom = NULL;

    if (!json_object_size(grub->builds))
        return 0;
    if (check_menu(grub))
        return -1;
    custom = compose_custom(grub);
    return custom ? store_custom(grub, custom) : -1;
}

/* Sets GRUB's choice for the next boot, or with NULL takes it back. */
static int set_next_entry(struct grub *grub, const char *id)
{
    g_autofree char *setting = g_strconcat("next_entry", id ? "=" : NULL, id, NULL);

    grub->next_entry = g_intern_string(id);
    return process_run(NULL, "grub-editenv", grub->env_path, id ? "set" : "unset", setting, NULL);
}

int grub_once(struct grub *grub, const char *name)
{
    g_autofree char *id = g_strconcat(ENTRY_ID_PREFIX, name, NULL);

    if (check_known(grub, name) || check_one_shot(grub))
        return -1;
    return grub_refresh(grub) ? -1 : set_next_entry(grub, id);
}

int grub_remove(struct grub *grub, const char *name)
{
    g_autofree char *id = g_strconcat(ENTRY_ID_PREFIX, name, NULL);
    g_autofree char *folder = g_build_filename(grub->builds_path, name, NULL);
    g_autofree char *image_path = g_build_filename(folder, "xen.gz", NULL);
    g_autofree char *record_path = g_build_filename(folder, "entry.json", NULL);
    g_autofree char *origin_path = g_build_filename(folder, "origin", NULL);
    g_autofree char *custom = NULL;

    if (check_known(grub, name))
        return -1;
    json_object_del(grub->builds, name);
    custom = compose_custom(grub);
    if (!custom)
        return -1;
    if (!g_strcmp0(grub->next_entry, id) && set_next_entry(grub, NULL))
        return -1;
    if (store_custom(grub, custom))
        return -1;
    if (delete_file(record_path))
        return -1;
    if (delete_file(image_path))
        return -1;
    if (delete_file(origin_path))
        return -1;
    rmdir(folder);
    rmdir(grub->builds_path);
    return 0;
}

const char *grub_booted_build(const char *root)
{
    g_autofree char *path = g_build_filename(root, "proc/cmdline", NULL);
    g_autofree char *line = NULL;

    return g_file_get_contents(path, &line, NULL, NULL) ? value_of(line, " \n", ENTRY_MARK) : NULL;
}

const char *grub_host_line(const struct grub *grub)
{
    return check_menu(grub) ? NULL : menu_xen_line(menu_host_xen(grub->menu, grub->saved_entry));
}

const char *grub_running_image(const struct grub *grub)
{
    const char *booted = grub_booted_build(grub->root);

    if (booted)
        return text_keep(g_build_filename(grub->builds_path, booted, "xen.gz", NULL));

    const char *line = grub_host_line(grub);

    if (!line)
        return NULL;

    g_auto(GStrv) words = g_regex_split_simple("\\s+", line, G_REGEX_RAW, 0);

    return text_keep(g_build_filename(grub->root, "boot", strrchr(words[1], '/'), NULL));
}

static json_t *text_or_null(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? json_string(valid) : json_null();
}

json_t *grub_status(struct grub *grub)
{
    const struct menu_item *standing = menu_default(grub->menu, grub->saved_entry);
    const struct menu_item *host = menu_host_xen(grub->menu, grub->saved_entry);
    const char *booted = grub_booted_build(grub->root);
    g_autofree char *running = booted ? g_strconcat(ENTRY_ID_PREFIX, booted, NULL) : NULL;
    g_autoptr(GList) names = sorted_names(grub->builds);
    json_t *builds = json_array();

    for (GList *name = names; name; name = name->next) {
        json_t *build = json_object_get(grub->builds, name->data);
        g_autofree char *folder = g_build_filename(grub->builds_path, name->data, NULL);

        json_array_append_new(builds,
                              json_pack("{s:s, s:O, s:O, s:o, s:o}", "name", name->data, "build_id",
                                        json_object_get(build, "build_id"), "xen_args",
                                        json_object_get(build, "xen_args"), "xen_version",
                                        text_or_null(origin_version(folder)), "older_than",
                                        text_or_null(origin_newer_package(folder, grub->root))));
    }
    return json_pack(
        "{s:i, s:o, s:o, s:o, s:o, s:o, s:o}", "schema", 1, "default",
        text_or_null(standing ? standing->title : NULL), "inherits",
        text_or_null(host ? host->title : NULL), "next", text_or_null(grub->next_entry), "running",
        text_or_null(running), "one_shot_problem",
        text_or_null(check_one_shot(grub) ? failure_message() : NULL), "builds", builds);
}
