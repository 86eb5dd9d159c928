/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which changes to the host are an experiment's own. Those are all changes to the pools and to the
 * guests that its file names, and whatever else changed while one of its setups or teardowns ran.
 */
#pragma once

#include "model/host.h"

struct changes {
    struct host *before; /* The setup. It becomes what to put back. */
    struct host *after_setup, *before_teardown;
    const json_t *guests; /* See experiment_guests. */
};

/* Takes others' changes over into `before`. Returns the guests that had some, to be freed; or NULL.
 */
char *changes_keep_others(struct changes *changes);

/* Points `before` at any guest made anew under its old name, so that it is restored too. */
void changes_follow_names(struct changes *changes, const struct host *now);

/* Fails if own changes to pools or guests are left, which restoring settings did not mend. */
int changes_check_undone(const struct changes *changes, const struct host *now);
