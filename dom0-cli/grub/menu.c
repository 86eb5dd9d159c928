/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "grub/menu.h"

#include <string.h>

#include "grub/entry.h"

static void item_clear(struct menu_item *item)
{
    g_free(item->title);
    g_free(item->id);
    g_clear_pointer(&item->items, g_ptr_array_unref);
    g_clear_pointer(&item->lines, g_ptr_array_unref);
}

static void item_free(void *item)
{
    item_clear(item);
    g_free(item);
}

/* GRUB quotes words as a shell does. */
static struct menu_item *add_item(struct menu_item *parent, const char *heading, bool submenu)
{
    struct menu_item *item = g_new0(struct menu_item, 1);
    g_auto(GStrv) words = NULL;
    int count = 0;

    g_shell_parse_argv(heading, &count, &words, NULL);
    item->title = g_strdup(count > 1 ? words[1] : heading);
    item->unrestricted = words && g_strv_contains((const char **)words, "--unrestricted");
    for (int i = 2; i + 1 < count && !item->id; i++) {
        if (!strcmp(words[i], "--id") || strstr(words[i], "menuentry_id_option"))
            item->id = g_strdup(words[i + 1]);
        else if (g_str_has_prefix(words[i], "--id="))
            item->id = g_strdup(words[i] + strlen("--id="));
    }
    if (submenu)
        item->items = g_ptr_array_new_with_free_func(item_free);
    else
        item->lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(parent->items, item);
    return item;
}

static bool is_command(const char *line, const char *name)
{
    return g_str_has_prefix(line, name) && g_ascii_isspace(line[strlen(name)]);
}

static bool closes_block(const char *line)
{
    return g_str_has_suffix(line, "}") &&
           (line[0] == '}' || strchr(" \t;", line[strlen(line) - 2]));
}

static void read_setting(struct menu *menu, const char *line)
{
    if (!strcmp(line, "save_env next_entry"))
        menu->has_one_shot = true;
    if (g_str_has_prefix(line, "set default=") && !strstr(line, "{next_entry}")) {
        g_free(menu->default_choice);
        menu->default_choice = g_shell_unquote(line + strlen("set default="), NULL);
    }
}

static void read_script(struct menu *menu, const char *script, const char *custom_cfg)
{
    g_auto(GStrv) lines = g_strsplit(script, "\n", -1);
    GQueue open = G_QUEUE_INIT; /* The blocks around this line; NULL for a function. */

    for (char **next = lines; *next; next++) {
        const char *line = g_strstrip(*next);
        struct menu_item *block = open.length ? g_queue_peek_tail(&open) : &menu->top;
        bool submenu = is_command(line, "submenu");

        if (!*line || *line == '#')
            continue;
        if (block && block->items && (submenu || is_command(line, "menuentry"))) {
            struct menu_item *item = add_item(block, line, submenu);

            if (!closes_block(line))
                g_queue_push_tail(&open, item);
        } else if (is_command(line, "function")) {
            if (!closes_block(line))
                g_queue_push_tail(&open, NULL);
        } else if (closes_block(line)) {
            g_queue_pop_tail(&open);
        } else if (block && block->lines) {
            g_ptr_array_add(block->lines, g_strdup(line));
        } else if (open.length) {
            continue;
        } else if (is_command(line, "source") && g_str_has_suffix(line, "/custom.cfg")) {
            /* grub.cfg names it twice, in the branches of one `if`. */
            if (!menu->has_custom) {
                menu->has_custom = true;
                read_script(menu, custom_cfg, "");
            }
        } else {
            read_setting(menu, line);
        }
    }
    g_queue_clear(&open);
}

struct menu *menu_parse(const char *grub_cfg, const char *custom_cfg)
{
    struct menu *menu = g_new0(struct menu, 1);

    menu->top.items = g_ptr_array_new_with_free_func(item_free);
    read_script(menu, grub_cfg, custom_cfg);
    return menu;
}

void menu_free(struct menu *menu)
{
    if (!menu)
        return;
    item_clear(&menu->top);
    g_free(menu->default_choice);
    g_free(menu);
}

/* A choice is a number, a title or an id. One that fits nothing means the first item. */
static const struct menu_item *choose(const struct menu_item *submenu, const char *choice)
{
    guint64 number;

    if (!g_ascii_string_to_unsigned(choice, 10, 0, G_MAXINT, &number, NULL))
        number = G_MAXUINT64;
    for (unsigned i = 0; i < submenu->items->len; i++) {
        const struct menu_item *item = submenu->items->pdata[i];

        if (number == i || !strcmp(choice, item->title) || !g_strcmp0(choice, item->id))
            return item;
    }
    return submenu->items->len ? submenu->items->pdata[0] : NULL;
}

const struct menu_item *menu_default(const struct menu *menu, const char *saved_entry)
{
    const char *path = menu->default_choice ?: "";
    const struct menu_item *item = &menu->top;

    if (!strcmp(path, "${saved_entry}"))
        path = saved_entry ?: "";
    while (item && item->items) {
        g_autoptr(GString) choice = g_string_new(NULL);

        /* ">" leads into a submenu, and ">>" stands for the character. */
        while (*path && (*path != '>' || *++path == '>'))
            g_string_append_c(choice, *path++);
        item = choose(item, choice->str);
    }
    return item;
}

const char *menu_xen_line(const struct menu_item *entry)
{
    for (unsigned i = 0; i < entry->lines->len; i++)
        if (g_regex_match_simple("^multiboot2?\\s+/\\S*xen[^/\\s]*(\\s|$)", entry->lines->pdata[i],
                                 G_REGEX_RAW, 0))
            return entry->lines->pdata[i];
    return NULL;
}

static const struct menu_item *first_host_xen(const struct menu_item *item)
{
    const struct menu_item *found = NULL;

    if (!item)
        return NULL;
    if (item->lines)
        return menu_xen_line(item) && !g_str_has_prefix(item->id ?: "", ENTRY_ID_PREFIX) ? item
                                                                                         : NULL;
    for (unsigned i = 0; !found && i < item->items->len; i++)
        found = first_host_xen(item->items->pdata[i]);
    return found;
}

const struct menu_item *menu_host_xen(const struct menu *menu, const char *saved_entry)
{
    return first_host_xen(menu_default(menu, saved_entry)) ?: first_host_xen(&menu->top);
}
