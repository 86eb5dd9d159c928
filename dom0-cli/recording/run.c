/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/run.h"

#include "recording/period.h"

json_t *recording_run(const char *path)
{
    g_autoptr(Recording) recording = recording_open(path);
    struct period period;
    json_t *run = NULL;

    if (!recording)
        return NULL;
    period_init(&period, recording, WHOLE_RECORDING);
    if (period_next(&period, NULL, NULL) > 0) {
        struct summary summary;

        summary_init(&summary, &period.usage, &recording->events, recording->domains, NULL,
                     BY_DOMAIN);
        run = period_json(&period, &summary, NULL);
        summary_free(&summary);
    }
    period_free(&period);
    return run;
}
