/* SPDX-License-Identifier: GPL-2.0-or-later */
/* GRUB's menu, read from a grub.cfg as grub-mkconfig lays it out: one command a line. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct menu_item {
    char *title, *id;
    GPtrArray *items;  /* A submenu's struct menu_item; NULL for an entry. */
    GPtrArray *lines;  /* An entry's commands. */
    bool unrestricted; /* It boots without GRUB's password. */
};

struct menu {
    struct menu_item top;
    char *default_choice; /* As grub.cfg sets it. */
    bool has_one_shot;    /* It boots next_entry, and clears it. */
    bool has_custom;      /* It reads custom.cfg. */
};

struct menu *menu_parse(const char *grub_cfg, const char *custom_cfg);
void menu_free(struct menu *menu);

typedef struct menu Menu;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Menu, menu_free)

/* What GRUB boots when left alone; NULL if the menu is empty. */
const struct menu_item *menu_default(const struct menu *menu, const char *saved_entry);

/* The host's own Xen: the default entry if that boots Xen, else the first that does, else NULL. */
const struct menu_item *menu_host_xen(const struct menu *menu, const char *saved_entry);

/* The command that loads Xen in an entry, or NULL. */
const char *menu_xen_line(const struct menu_item *entry);
