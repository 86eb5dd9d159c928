/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holm's correction for many tests. */
#pragma once

#include <stddef.h>

/*
 * Replaces each p by its adjusted value. A NAN is no test. The tests before `split` have `share` of
 * the significance level, and the others have the rest. Once every test of one group has rejected,
 * that group holds no true hypothesis or an error has been made already, so the other gets it all.
 */
void holm_adjust(double *p, size_t split, size_t count, double share);
