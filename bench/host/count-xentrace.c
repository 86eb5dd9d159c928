/* SPDX-License-Identifier: GPL-2.0-or-later */
/* count-xentrace FILE: prints what a file of xentrace holds, as JSON. */
#include <err.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

#include <xen/xen.h>

#include <xen/trace.h>

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *trace = NULL;
    uint64_t switches = 0, records = 0, lost = 0;
    gsize size;

    if (argc != 2)
        errx(2, "usage: count-xentrace FILE");
    if (!g_file_get_contents(argv[1], &trace, &size, &error))
        errx(1, "%s", error->message);

    const uint32_t *word = (const uint32_t *)trace, *end = word + size / sizeof(*word);

    while (word < end) {
        const struct t_rec *record = (const struct t_rec *)word;
        const uint32_t *extra = word + (record->cycles_included ? 3 : 1);

        word = extra + record->extra_u32;
        if (word > end)
            errx(1, "the last record is cut off");
        records += record->cycles_included;
        switches += record->event == TRC_SCHED_SWITCH;
        if (record->event == TRC_LOST_RECORDS)
            lost += extra[0];
    }
    printf("{\"switches\": %" PRIu64 ", \"records\": %" PRIu64 ", \"lost\": %" PRIu64
           ", \"bytes\": %zu}\n",
           switches, records, lost, size);
    return 0;
}
