/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Domains, and which of them are one guest. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    IDLE_SERIAL = 0
};

struct domain {
    uint32_t serial; /* Tells apart domains that had the same id. */
    uint16_t id;
    uint8_t uuid[16];
    char *name; /* Valid UTF-8, but otherwise anything. It lacks the endings of a migration. */

    /* As last seen. The weight is 0 if it is unknown, or if the scheduler has none. */
    struct domain_share {
        unsigned pool, weight, cap;
    } share;

    /* The table fills in the rest. */
    GPtrArray *names;   /* Those that it has had, as xenstore gave them, oldest first. */
    bool left, arrived; /* By a migration, as one of those names told. */
    uint32_t latest;    /* The serial under which this guest goes on: see domains_link. */
};

/* In the usual form, with hyphens. */
struct uuid_text {
    char text[37];
} show_uuid(const uint8_t uuid[16]);
bool parse_uuid(const char *text, uint8_t uuid[16]);

/* The name less any ending that xl gives it during a migration. The caller frees it. */
char *guest_name(const char *name);

/* A table of domains maps a serial to its struct domain. */
GHashTable *domains_new(void);
const struct domain *domains_find(GHashTable *domains, uint32_t serial);

/* Adds a copy of the domain, or renames the one with its serial. */
void domains_put(GHashTable *domains, const struct domain *domain);
void domains_set_share(GHashTable *domains, uint32_t serial, struct domain_share share);

/*
 * A guest that migrates to this very host goes on as a new domain. Points each of its domains at
 * the latest, which also gets their names. Returns whether there is such a guest.
 */
bool domains_link(GHashTable *domains);

/*
 * The rule of --domain: an id, a UUID, any name that the domain has had or a shell pattern for one,
 * or several of these with commas between. NULL matches all.
 */
bool domain_matches(const struct domain *domain, const char *selection);
