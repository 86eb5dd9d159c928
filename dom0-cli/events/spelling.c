/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/spelling.h"

#include <inttypes.h>
#include <string.h>

#include "base/fail.h"
#include "base/text.h"
#include "events/constraints.h"

#define SEPARATORS ",{} \t\r\n"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."
#define MODIFIERS "ukUKhHGpPDW"

bool select_set_field(uint64_t *select, uint64_t field, uint64_t value)
{
    *select &= ~field;
    for (; field; field &= field - 1, value >>= 1)
        if (value & 1)
            *select |= field & -field;
    return !value;
}

bool spelling_raw_code(const char *text, uint64_t *code)
{
    if (g_ascii_tolower(*text++) != 'r')
        return false;
    if (!g_ascii_strncasecmp(text, "0x", 2))
        text += 2;

    size_t digits = strspn(text, G_CSET_DIGITS "abcdefABCDEF");

    *code = g_ascii_strtoull(text, NULL, 16);
    return digits >= 1 && digits <= 16 && !text[digits];
}

/* The slash that opens the terms of PMU/TERMS/, or NULL. That of r3f24/r0124 is not one. */
static const char *opening_slash(const char *text)
{
    size_t length = strspn(text, NAME_CHARACTERS);
    g_autofree char *head = g_strndup(text, length);
    uint64_t code;

    return length && text[length] == '/' && !spelling_raw_code(head, &code) ? text + length : NULL;
}

/* Between the slashes, commas part terms and not events. */
static size_t event_length(const char *text)
{
    const char *slash = opening_slash(text);
    const char *rest = slash ? strchrnul(slash + 1, '/') : text;

    return rest + strcspn(rest, SEPARATORS) - text;
}

static void modify_group(GPtrArray *events, guint first, const char *modifiers, int length)
{
    for (guint i = first; length && i < events->len; i++) {
        g_autofree char *event = events->pdata[i];

        events->pdata[i] = g_strdup_printf("%s%.*s", event, length, modifiers);
    }
}

char **spelling_split(const char *list)
{
    GPtrArray *events = g_ptr_array_new();
    guint group = 0;

    while (*list) {
        size_t length = event_length(list);

        if (length) {
            g_ptr_array_add(events, g_strndup(list, length));
        } else if (*list == '{') {
            group = events->len;
        } else if (g_str_has_prefix(list, "}:")) {
            length = 1 + strcspn(list + 1, SEPARATORS);
            modify_group(events, group, list + 1, length - 1);
        }
        list += MAX(length, 1);
    }
    g_ptr_array_add(events, NULL);
    return (char **)g_ptr_array_free(events, FALSE);
}

static int parse_number(const char *term, const char *text, uint64_t *value)
{
    bool hex = !g_ascii_strncasecmp(text, "0x", 2);

    if (!g_ascii_string_to_unsigned(text + 2 * hex, hex ? 16 : 10, 0, UINT64_MAX, value, NULL))
        return fail_usage("%s takes a number, such as 46 or 0x2e, and not '%s'", term, text);
    return 0;
}

static int set_field(struct spelling *spelling, const char *term, uint64_t field, const char *text)
{
    uint64_t value;

    if (parse_number(term, text, &value) < 0)
        return -1;
    if (!select_set_field(&spelling->values, field, value))
        return fail_usage("%s=%s has more than the field's %d bits", term, text,
                          __builtin_popcountll(field));
    spelling->fields |= field;
    return 0;
}

/* `letters` are all of MODIFIERS. perf's D and W ask for what every event has here: a counter. */
static int apply_modifiers(struct spelling *spelling, const char *letters)
{
    if (strpbrk(letters, "uU"))
        spelling->rings |= XEN_XCMISS_SELECT_USR;
    if (strpbrk(letters, "kK"))
        spelling->rings |= XEN_XCMISS_SELECT_OS;
    if (strpbrk(letters, "pP"))
        spelling->tunes_sampling = true;
    if (strchr(letters, 'h') && !strpbrk(letters, "kK"))
        return fail("the counters cannot tell Xen from the kernel of an HVM or PVH guest, as both "
                    "run in ring 0. :k counts the two, and 'xcmiss profile' gives Xen's share");
    if (!strchr(letters, 'G') != !strchr(letters, 'H'))
        return fail("the counters cannot tell a guest from Xen's work for it. Leave :G or :H out: "
                    "every domain has a row of its own, dom0 too");
    return 0;
}

/* Some of the vendors' umasks, such as DP, consist of the same letters. */
static bool is_modifiers(const char *text)
{
    if (!*text || text[strspn(text, MODIFIERS)])
        return false;
    return !text[strspn(text, "UKHG")] || !text[1] ||
           (strpbrk(text, "ukhp") && g_ascii_strcasecmp(text, "dp"));
}

/*
 * The field that libpfm4's c=2, e=1 or i=1 sets; or 0. Intel writes c2, but only after a name with
 * a dot: elsewhere that may be a umask.
 */
static uint64_t field_of_modifier(const char *text, bool after_dot, const char **value)
{
    if (!*text || (text[1] != '=' && !(after_dot && g_ascii_isdigit(text[1]))))
        return 0;
    *value = text + 1 + (text[1] == '=');
    switch (g_ascii_tolower(*text)) {
    case 'c':
        return SELECT_CMASK;
    case 'e':
        return SELECT_EDGE;
    case 'i':
        return SELECT_INVERT;
    default:
        return 0;
    }
}

/* Cuts the modifiers off the end of `text`. What is left may have colons, before umasks. */
static int take_modifiers(struct spelling *spelling, char *text)
{
    for (char *colon; (colon = strrchr(text, ':')); *colon = '\0') {
        const char *value;
        uint64_t field = field_of_modifier(colon + 1, strchr(text, '.'), &value);
        const char letter[] = {colon[1], '\0'};

        if (!field && !is_modifiers(colon + 1))
            break;
        if (field && set_field(spelling, letter, field, value) < 0)
            return -1;
        if (!field && apply_modifiers(spelling, colon + 1) < 0)
            return -1;
    }
    return 0;
}

static int set_label(struct spelling *spelling, char *label)
{
    label = g_strstrip(g_strdelimit(label, "'\"", ' '));
    if (!*label || label[strspn(label, NAME_CHARACTERS ":=")])
        return fail_usage("name= takes letters, digits and _-.:=");
    spelling->label = g_intern_string(label);
    return 0;
}

static int set_stem(struct spelling *spelling, const char *stem)
{
    if (spelling->stem)
        return fail_usage("it names both '%s' and '%s': put each between slashes of its own",
                          spelling->stem, stem);
    spelling->stem = g_intern_string(stem);
    return 0;
}

/* `value` is NULL if the term has none. */
static int apply_term(struct spelling *spelling, const char *term, char *value)
{
    static const struct {
        const char *term;
        uint64_t field;
    } fields[] = {
        {"event", SELECT_EVENT}, {"umask", SELECT_UMASK}, {"edge", SELECT_EDGE},
        {"inv", SELECT_INVERT},  {"cmask", SELECT_CMASK}, {"any", SELECT_ANY_THREAD},
        {"eq", SELECT_EQUAL},
    };
    static const char *const second_register[] = {"config1", "config2",  "offcore_rsp",
                                                  "ldlat",   "frontend", NULL};
    g_autofree char *key = g_ascii_strdown(term, -1);
    uint64_t number;

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (!strcmp(key, fields[i].term))
            return set_field(spelling, key, fields[i].field, value ?: "1");
    if (!value)
        return set_stem(spelling, term);
    if (!strcmp(key, "name"))
        return set_label(spelling, value);
    if (!strcmp(key, "period") || !strcmp(key, "freq")) {
        spelling->tunes_sampling = true;
        return 0;
    }
    if (strcmp(key, "config") != 0 && !g_strv_contains(second_register, key))
        return fail_usage("there is no term '%s': there are event, umask, cmask, edge, inv, config "
                          "and name",
                          term);
    if (parse_number(key, value, &number) < 0)
        return -1;
    if (!strcmp(key, "config"))
        return set_stem(spelling, text_keep(g_strdup_printf("r%04" PRIx64, number)));
    return number ? fail("%s", needs_second_register) : 0;
}

static int parse_terms(struct spelling *spelling, const char *text)
{
    g_auto(GStrv) terms = g_strsplit(text, ",", -1);

    for (char **term = terms; *term; term++) {
        char *value = strchr(*term, '=');

        if (value)
            *value++ = '\0';
        if (!*g_strstrip(*term) && !value)
            continue;
        if (apply_term(spelling, *term, value ? g_strstrip(value) : NULL) < 0)
            return -1;
    }
    return 0;
}

/* PMU/TERMS/MODIFIERS, where an event's name may stand for the PMU. */
static int parse_slashes(const char *text, struct spelling *spelling)
{
    static const char *const cores[] = {"cpu", "cpu_core", "cpu_atom", NULL};
    g_auto(GStrv) parts = g_strsplit(text, "/", 3);
    g_autofree char *head = g_ascii_strdown(parts[0], -1);

    if (!parts[2])
        return fail_usage("the closing slash is missing, as in cpu/event=0x2e,umask=0x41/");
    if (g_strv_contains(cores, head))
        spelling->pmu = g_intern_string(head);
    else
        spelling->stem = g_intern_string(parts[0]);

    /* Another PMU has terms of its own. Its name is the better reason to refuse it. */
    if (!spelling->pmu && (strstr(parts[1], "event=") || !strchr(parts[1], '=')) && *parts[1]) {
        spelling->stem = text_keep(g_strconcat(head, "/", NULL));
        return 0;
    }
    if (parse_terms(spelling, parts[1]) < 0)
        return -1;
    if (!spelling->stem && !(spelling->fields & SELECT_EVENT))
        return fail_usage("it names no event: add event=, as in cpu/event=0x2e,umask=0x41/");
    spelling->stem = spelling->stem ?: "r0";

    g_autofree char *modifiers =
        g_strconcat(*parts[2] && *parts[2] != ':' ? ":" : "", parts[2], NULL);

    if (take_modifiers(spelling, modifiers) < 0)
        return -1;
    return *modifiers ? fail_unknown_modifier(modifiers) : 0;
}

int fail_unknown_modifier(const char *modifiers)
{
    return fail_usage("unknown modifier '%s': there are :u for user mode, and :k for kernel mode "
                      "and Xen",
                      modifiers);
}

int spelling_parse(const char *text, struct spelling *spelling)
{
    *spelling = (struct spelling){0};
    if (opening_slash(text))
        return parse_slashes(text, spelling);

    g_autofree char *stem = g_strdup(text);

    if (take_modifiers(spelling, stem) < 0)
        return -1;
    spelling->stem = g_intern_string(stem);
    return 0;
}
