/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The syntax of events: lists, groups, modifiers and perf's cpu/.../ form. No name is looked up. */
#pragma once

#include <stdbool.h>

#include "events/events.h"

/* Fields of an event select. */
#define SELECT_UMASK (UINT64_C(0xff) << 8 | UINT64_C(0xff) << 40)
#define SELECT_EDGE (UINT64_C(1) << 18)
#define SELECT_ANY_THREAD (UINT64_C(1) << 21)
#define SELECT_INVERT (UINT64_C(1) << 23)
#define SELECT_CMASK (UINT64_C(0xff) << 24)
#define SELECT_EQUAL (UINT64_C(1) << 36)
/* AMD keeps the top of its twelve-bit event number in bits 35:32. */
#define SELECT_EVENT (UINT64_C(0xff) | UINT64_C(0xf) << 32)

/* Spreads a value over a field's bits, from the lowest. False if it has more bits than that. */
bool select_set_field(uint64_t *select, uint64_t field, uint64_t value);

/* Strings are interned. */
struct spelling {
    const char *stem;    /* A name or a raw code. */
    const char *pmu;     /* What stands before the slash of perf's form; or NULL. */
    const char *label;   /* From name=; or NULL. */
    uint64_t rings;      /* From :u and :k; or 0. */
    uint64_t fields;     /* The fields that replace those of the stem's code... */
    uint64_t values;     /* ...and what they hold. */
    bool tunes_sampling; /* It has :p or period=, which mean nothing to a count. */
};

/* The events of a list, each with its group's modifiers. The caller frees them. */
char **spelling_split(const char *list);

/* Fails with the reason alone. */
int spelling_parse(const char *text, struct spelling *spelling);

/* Reads all of rNNNN or r0xNNNN. */
bool spelling_raw_code(const char *text, uint64_t *code);

/* For what is left after a name that has no umasks. */
int fail_unknown_modifier(const char *modifiers);
