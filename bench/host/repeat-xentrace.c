/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * repeat-xentrace FILE ROUNDS [COPY]: counts what ROUNDS of a xentrace file hold, and writes them
 * to COPY, each later in time than the last.
 */
#include <err.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <xen/xen.h>

#include <xen/trace.h>

struct survey {
    uint64_t switches, records, lost;
    uint64_t first_cycles, last_cycles;
};

static uint64_t shift_cycles(void *at, uint64_t shift)
{
    uint64_t cycles;

    memcpy(&cycles, at, sizeof(cycles));
    cycles += shift;
    memcpy(at, &cycles, sizeof(cycles));
    return cycles;
}

/* Moves every record `shift` cycles on. */
static struct survey walk(uint32_t *word, const uint32_t *end, uint64_t shift)
{
    struct survey survey = {.first_cycles = UINT64_MAX};

    while (word < end) {
        struct t_rec *record = (struct t_rec *)word;
        uint32_t *extra = word + (record->cycles_included ? 3 : 1);

        if ((word = extra + record->extra_u32) > end)
            errx(1, "the last record is cut off");
        if (record->cycles_included) {
            uint64_t cycles = shift_cycles(&record->u, shift);

            survey.first_cycles = MIN(survey.first_cycles, cycles);
            survey.last_cycles = MAX(survey.last_cycles, cycles);
            survey.records++;
        }
        survey.switches += record->event == TRC_SCHED_SWITCH;
        if (record->event == TRC_LOST_RECORDS) {
            survey.lost += extra[0];
            shift_cycles(&extra[2], shift);
        }
    }
    return survey;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *trace = NULL;
    gsize size;

    if (argc != 3 && argc != 4)
        errx(2, "usage: repeat-xentrace FILE ROUNDS [COPY]");
    if (!g_file_get_contents(argv[1], &trace, &size, &error))
        errx(1, "%s", error->message);

    uint32_t *words = (uint32_t *)trace, *end = words + size / sizeof(*words);
    struct survey survey = walk(words, end, 0);
    uint64_t rounds = strtoull(argv[2], NULL, 10);
    FILE *copy = argc == 4 ? fopen(argv[3], "w") : NULL;

    if (argc == 4 && !copy)
        err(1, "%s", argv[3]);
    for (uint64_t round = 0; copy && round < rounds; round++) {
        fwrite(trace, 1, size, copy);
        walk(words, end, survey.last_cycles - survey.first_cycles + 1);
    }
    if (copy && (ferror(copy) | fclose(copy)))
        err(1, "%s", argv[3]);
    printf("{\"switches\": %" PRIu64 ", \"records\": %" PRIu64 ", \"lost\": %" PRIu64
           ", \"bytes\": %" PRIu64 "}\n",
           rounds * survey.switches, rounds * survey.records, rounds * survey.lost, rounds * size);
    return 0;
}
