/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/leftovers.h"

#include "base/fail.h"
#include "base/json.h"

/* The domain of `host` that has the same `key` as `domain`. */
static json_t *counterpart(const json_t *host, const json_t *domain, const char *key)
{
    json_t *other;
    size_t i;

    json_array_foreach (json_object_get(host, "domains"), i, other)
        if (agree_at(domain, other, key))
            return other;
    return NULL;
}

void leftovers_follow_names(json_t *before, const json_t *now)
{
    json_t *domain;
    size_t i;

    json_array_foreach (json_object_get(before, "domains"), i, domain) {
        json_t *successor = counterpart(now, domain, "name");

        if (successor && !counterpart(now, domain, "id")) {
            json_object_set(domain, "id", json_object_get(successor, "id"));
            json_object_set(domain, "uuid", json_object_get(successor, "uuid"));
            json_object_set(domain, "remade", json_true());
        }
    }
}

/* The guests that the file names are the experiment's own to start and stop. */
static int check_present(const json_t *host, const json_t *other,
                         const struct experiment *experiment, const char *change)
{
    json_t *domain;
    size_t i;

    json_array_foreach (json_object_get(host, "domains"), i, domain) {
        const char *name = text_at(domain, "name");

        if (name && !counterpart(other, domain, "name") &&
            !experiment_names_guest(experiment, name))
            return fail("the guest '%s' %s (if each setup sees to it, list it in 'guests')", name,
                        change);
    }
    return 0;
}

int leftovers_check(const json_t *before, const json_t *after, const struct experiment *experiment)
{
    json_t *domain;
    size_t i;

    if (!agree_at(before, after, "cpus") || !agree_at(before, after, "pools"))
        return fail("the cpupools or their CPUs are not as they were");
    json_array_foreach (json_object_get(before, "domains"), i, domain) {
        json_t *later = counterpart(after, domain, "id");

        if (later && !json_object_get(domain, "remade") && !agree_at(domain, later, "pool"))
            return fail("domain %" JSON_INTEGER_FORMAT " is in another cpupool",
                        integer_at(domain, "id"));
    }
    return check_present(after, before, experiment, "is still there")
               ?: check_present(before, after, experiment, "has gone");
}
