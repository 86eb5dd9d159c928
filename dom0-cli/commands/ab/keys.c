/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/keys.h"

#include <string.h>

#include "base/fail.h"
#include "base/nearest.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/ab/lines.h"
#include "commands/ab/score.h"
#include "grub/entry.h"

enum {
    MAX_PAIRS = 10000,
    MAX_COMMAND = 100000, /* Linux takes 128 KiB in one argument. */
    MAX_LIST = 1000,
};

const char *const section_kinds[] = {"experiment", "variant", "workload", NULL};

enum value_kind {
    VALUE_TEXT,
    VALUE_VERBATIM, /* Text in which quotes, ; and # mean nothing to us. */
    VALUE_COMMANDS, /* The same, from any number of lines. */
    VALUE_NAMES,
    VALUE_INTEGER,
    VALUE_TIME,
    VALUE_FLAG,
};

enum {
    EXPERIMENT = 1 << SECTION_EXPERIMENT,
    VARIANT = 1 << SECTION_VARIANT,
    WORKLOAD = 1 << SECTION_WORKLOAD,
    MAY_CHANGE = 1 << 3, /* Stored runs stay valid if it does. */
};

static int check_better(void *field)
{
    const char **better = field, *typed = *better;

    *better = text_keep(g_ascii_strdown(typed, -1));
    if (strcmp(*better, "higher") != 0 && strcmp(*better, "lower") != 0)
        return fail("'%s' does not say which way is better: use one of higher, lower", typed);
    return 0;
}

static int check_score(void *field)
{
    return score_check_pattern(*(char **)field);
}

static int check_xen_args(void *field)
{
    return entry_check_xen_args(*(char **)field);
}

/* Quotes around the whole list do not make it one value. */
static int check_sweep(void *field)
{
    char ***values = field;

    if (*values && !(*values)[1]) {
        g_auto(GStrv) whole = *values;

        *values = g_regex_split_simple("\\s*,\\s*", *whole, 0, 0);
    }
    return 0;
}

/* Text from a page may have no-break spaces. */
static int check_primary(void *field)
{
    g_auto(GStrv) parts = g_strsplit(*(char **)field, "\u00a0", -1);

    *(const char **)field = text_keep(g_strjoinv(" ", parts));
    return 0;
}

static int check_pairs(void *field)
{
    uint64_t pairs = *(uint64_t *)field;

    return pairs >= 1 && pairs <= MAX_PAIRS ? 0 : fail("it must be from 1 to %d", MAX_PAIRS);
}

static int check_positive(void *field)
{
    return *(uint64_t *)field ? 0 : fail("it must be above 0");
}

#define FIELD(name) offsetof(struct section, name)

static const struct key {
    const char *name;
    unsigned flags;
    enum value_kind kind;
    size_t offset;
    int (*check)(void *field);
} keys[] = {
    {"pairs", EXPERIMENT | MAY_CHANGE, VALUE_INTEGER, FIELD(pairs), check_pairs},
    {"seed", EXPERIMENT | MAY_CHANGE, VALUE_INTEGER, FIELD(seed), NULL},
    {"warmup", EXPERIMENT, VALUE_TIME, FIELD(warmup_ns), NULL},
    {"duration", EXPERIMENT, VALUE_TIME, FIELD(duration_ns), check_positive},
    {"events", EXPERIMENT, VALUE_TEXT, FIELD(events), NULL},
    {"guests", EXPERIMENT | MAY_CHANGE, VALUE_NAMES, FIELD(guests), NULL},
    {"primary", EXPERIMENT, VALUE_TEXT, FIELD(primary), check_primary},
    {"record", EXPERIMENT, VALUE_FLAG, FIELD(record), NULL},
    {"mixed-sources", EXPERIMENT | MAY_CHANGE, VALUE_FLAG, FIELD(mixed_sources), NULL},
    {"setup", EXPERIMENT | VARIANT, VALUE_COMMANDS, FIELD(setup), NULL},
    {"teardown", EXPERIMENT | VARIANT, VALUE_COMMANDS, FIELD(teardown), NULL},
    {"scheduler", EXPERIMENT | VARIANT | MAY_CHANGE, VALUE_TEXT, FIELD(scheduler), NULL},
    /* The build's id stands in for the folder's name. */
    {"xen", EXPERIMENT | VARIANT | MAY_CHANGE, VALUE_TEXT, FIELD(xen), NULL},
    {"xen-args", EXPERIMENT | VARIANT, VALUE_TEXT, FIELD(xen_args), check_xen_args},
    /* The variants' names stand in for it. */
    {"sweep", VARIANT | MAY_CHANGE, VALUE_NAMES, FIELD(sweep), check_sweep},
    {"run", WORKLOAD, VALUE_VERBATIM, FIELD(run), NULL},
    {"domain", WORKLOAD, VALUE_TEXT, FIELD(domain), NULL},
    {"score", WORKLOAD, VALUE_VERBATIM, FIELD(score), check_score},
    {"better", WORKLOAD, VALUE_TEXT, FIELD(better), check_better},
    {"unit", WORKLOAD, VALUE_TEXT, FIELD(unit), NULL},
    {"background", WORKLOAD, VALUE_FLAG, FIELD(background), NULL},
    {"timeout", EXPERIMENT | VARIANT | WORKLOAD | MAY_CHANGE, VALUE_TIME, FIELD(timeout_ns),
     check_positive},
};

static int append(char ***list, char *item)
{
    unsigned length = *list ? g_strv_length(*list) : 0;

    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = item;
    (*list)[length + 1] = NULL;
    return length < MAX_LIST ? 0 : fail("the limit is %d", MAX_LIST);
}

static int append_names(char ***list, const char *value)
{
    g_autoptr(GRegex) regex = g_regex_new("(?|\"([^\"]+)\"|([^\\s,]+))", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(regex, value, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 0);

        if (strchr(";#", *word))
            break;
        if (append(list, g_match_info_fetch(match, 1)))
            return -1;
    }
    return 0;
}

static int parse_flag(const char *text, bool *flag)
{
    g_autofree char *word = g_ascii_strdown(text, -1);

    *flag = g_strv_contains((const char *[]){"yes", "true", "on", "1", NULL}, word);
    if (!*flag && !g_strv_contains((const char *[]){"no", "false", "off", "0", NULL}, word))
        return fail("'%s' is neither yes nor no", text);
    return 0;
}

static int parse_value(const struct key *key, const char *value, void *field)
{
    bool verbatim = key->kind == VALUE_VERBATIM || key->kind == VALUE_COMMANDS;
    const char *text = verbatim ? value : plain_value(value);

    if (!*text)
        return key->kind == VALUE_COMMANDS ? 0 : fail("it has no value");
    if (strlen(value) > MAX_COMMAND)
        return fail("the limit is %d bytes: put a longer command in a script", MAX_COMMAND);
    switch (key->kind) {
    case VALUE_TEXT:
    case VALUE_VERBATIM:
        *(const char **)field = text;
        return 0;
    case VALUE_COMMANDS:
        return append(field, g_strdup(text));
    case VALUE_NAMES:
        return append_names(field, value);
    case VALUE_INTEGER:
        if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32, field, NULL))
            return fail("'%s' is not a whole number up to %u", text, G_MAXUINT32);
        return 0;
    case VALUE_TIME:
        return parse_duration(text, field);
    case VALUE_FLAG:
        return parse_flag(text, field);
    }
    g_assert_not_reached();
}

static int fail_unknown(enum section_kind kind, const char *name)
{
    const char *names[G_N_ELEMENTS(keys) + 1] = {NULL};
    g_autofree char *all = NULL;
    unsigned count = 0;

    for (const struct key *key = keys; key < keys + G_N_ELEMENTS(keys); key++) {
        if (key->flags & 1 << kind)
            names[count++] = key->name;
        else if (!strcmp(name, key->name))
            return fail("'%s' belongs under [%s%s]", name,
                        section_kinds[g_bit_nth_lsf(key->flags, -1)],
                        key->flags & EXPERIMENT ? "" : " NAME");
    }
    if (nearest(name, names))
        return fail("there is no key '%s': did you mean '%s'?", name, nearest(name, names));
    all = g_strjoinv(", ", (char **)names);
    return fail("there is no key '%s': [%s] takes %s", name, section_kinds[kind], all);
}

int key_set(struct section *section, enum section_kind kind, const char *name, const char *value)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(keys); i++) {
        const struct key *key = &keys[i];
        void *field = (char *)section + key->offset;

        if (strcmp(name, key->name) != 0 || !(key->flags & 1 << kind))
            continue;
        if (section->seen & 1U << i && key->kind != VALUE_COMMANDS && key->kind != VALUE_NAMES)
            return fail("%s has '%s' twice: keep one", section->title, name);
        section->seen |= 1U << i;

        int status = parse_value(key, value, field);

        if (!status && key->check)
            status = key->check(field);
        return status ? fail("%s: %s", name, failure_message()) : 0;
    }
    return fail_unknown(kind, name);
}

/* NULL for a key that is not set. */
static json_t *describe_value(enum value_kind kind, const void *field)
{
    json_t *list;

    switch (kind) {
    case VALUE_TEXT:
    case VALUE_VERBATIM:
        return json_string(*(char *const *)field);
    case VALUE_COMMANDS:
    case VALUE_NAMES:
        if (!*(char **const *)field)
            return NULL;
        list = json_array();
        for (char **item = *(char **const *)field; *item; item++)
            json_array_append_new(list, json_string(*item));
        return list;
    case VALUE_INTEGER:
    case VALUE_TIME:
        return *(const uint64_t *)field ? json_integer(*(const uint64_t *)field) : NULL;
    case VALUE_FLAG:
        return *(const bool *)field ? json_true() : NULL;
    }
    g_assert_not_reached();
}

void keys_describe(const struct section *section, json_t *definition)
{
    for (const struct key *key = keys; key < keys + G_N_ELEMENTS(keys); key++) {
        g_autofree char *label = g_strjoin(" ", section->title, key->name, NULL);

        if (!strcmp(key->name, "xen"))
            json_object_set_new(definition, label,
                                json_string(section->xen ? section->build.id : NULL));
        else if (!(key->flags & MAY_CHANGE))
            json_object_set_new(definition, label,
                                describe_value(key->kind, (const char *)section + key->offset));
    }
}
