/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures and lists as a comparison prints them, the same in every format. */
#pragma once

#include <glib.h>

#include "base/units.h"
#include "comparison/ratio.h"

#define DOM0_NAME "Domain-0"

struct shown show_value(double value);               /* 0.0123, 12.35, 45.6M */
struct shown show_ratio(double ratio);               /* 0.812 */
struct shown show_change(double ratio);              /* -19%, +2.5%, x3.1 */
struct shown show_interval(double low, double high); /* Of a ratio: 0.790 to 0.835 */
struct shown show_p(double p);

/* "a", "a and b", "a, b and c" or "a, b and 7 more". The caller frees it. */
char *names_text(const GPtrArray *names, unsigned most);
