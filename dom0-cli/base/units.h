/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers as users type them, and as people read them. */
#pragma once

#include <stdint.h>

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

int parse_number(const char *text, double *number);

/* Seconds, or with a unit: 0.5, 2s, 10ms, 50us, 5m, 1h. */
int parse_duration(const char *text, uint64_t *ns);

/* Bytes, or with a unit, always a power of 1024: 64K, 1.5M, 2GiB. */
int parse_size(const char *text, uint64_t *bytes);

/* Returned by value, so that show_count(n).text can be an argument. NaN reads "-". */
struct shown {
    char text[32];
};

struct shown show_integer(uint64_t value);                /* 1234567 */
struct shown show_count(uint64_t value);                  /* 1,234,567 */
struct shown show_fixed(double value, unsigned decimals); /* 12.35; at most 9 decimals */
struct shown show_scaled(double value);                   /* 0.5, 12, 999, 1.23k, 45.6M */
struct shown show_ns(double ns);                          /* 850ns, 4.5us, 30ms, 1.2s */
struct shown show_utc(int64_t microseconds); /* 2027-01-31T12:00:00.000Z, from the epoch */
