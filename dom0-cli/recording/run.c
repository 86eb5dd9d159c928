/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/run.h"

#include "recording/interval.h"

json_t *recording_run(const char *path)
{
    g_autoptr(Recording) recording = recording_open(path);
    struct interval interval;
    json_t *run = NULL;

    if (!recording)
        return NULL;
    interval_init(&interval, recording, WHOLE_RECORDING);
    if (interval_next(&interval, NULL, NULL) > 0) {
        struct summary summary;

        summary_init(&summary, &interval.usage, &recording->events, recording->domains, NULL,
                     BY_DOMAIN);
        run = interval_json(&interval, &summary, NULL);
        summary_free(&summary);
    }
    interval_free(&interval);
    return run;
}
