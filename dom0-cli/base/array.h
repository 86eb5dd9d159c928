/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loops over a GArray, which may be NULL and must not grow meanwhile. */
#pragma once

#include <glib.h>

#define array_length(array) ((array) ? (array)->len : 0)

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` make a declaration. */
#define array_foreach(type, item, array)                                                           \
    for (type *item = array_length(array) ? (void *)(array)->data : NULL,                          \
              *item##_end = item ? item + (array)->len : NULL;                                     \
         item != item##_end; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
