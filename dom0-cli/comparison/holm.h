/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <stddef.h>

/* Adjusts p-values in place by Holm's method. NAN is no test. Returns the number of tests. */
size_t holm_adjust(double *p, size_t count);
