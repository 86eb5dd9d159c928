/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names, from xenstore. Its library waits for an answer for ever, so a thread does the asking, and
 * callers take the latest answers once their patience ends.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <xenstore.h>

#include "base/thread.h"
#include "hypervisor/handle.h"

#define NAME_PATH "/local/domain/%u/name"
#define BIRTHS_PATH "@introduceDomain"

struct request {
    enum {
        READ,
        WATCH,
        UNWATCH
    } action;
    char *path;
};

/* The thread may outlive its hypervisor, so the last of the two frees this. */
struct store {
    int requests_fd, names_fd;

    GMutex lock;                   /* Covers the rest. */
    struct hypervisor *hypervisor; /* NULL once that is closed. */
    GQueue requests;               /* The first is being carried out. */
    GCond answered;
    gint64 progress_at;
    GHashTable *values;  /* By path. */
    GHashTable *current; /* The paths that are watched, or about to be read. */
    GQueue changes;      /* struct name_change */
};

static void request_free(void *data)
{
    struct request *request = data;

    g_free(request->path);
    g_free(request);
}

static void change_free(void *data)
{
    struct name_change *change = data;

    g_free(change->name);
    g_free(change);
}

static void store_clear(void *data)
{
    struct store *store = data;

    close(store->requests_fd);
    close(store->names_fd);
    g_queue_clear_full(&store->requests, request_free);
    g_queue_clear_full(&store->changes, change_free);
    g_hash_table_unref(store->values);
    g_hash_table_unref(store->current);
}

static void announce(struct store *store, struct name_change change)
{
    g_queue_push_tail(&store->changes, g_memdup2(&change, sizeof(change)));
    eventfd_write(store->names_fd, 1);
}

static void announce_name(struct store *store, unsigned domid, const char *name)
{
    uint32_t serial;
    bool lives = get_serial(store->hypervisor, domid, &serial);

    /* A domain that is being built must not name a dead one. It is asked again once it is listed.
     */
    if (!lives || serial)
        announce(store, (struct name_change){domid, serial, g_strdup(name)});
}

static void fetch(struct store *store, struct xs_handle *xs, const char *path, bool watched)
{
    bool births = !strcmp(path, BIRTHS_PATH);
    g_autofree char *read = xs && !births ? xs_read(xs, XBT_NULL, path, NULL) : NULL;
    char *value = read && *read ? g_utf8_make_valid(read, -1) : NULL;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&store->lock);
    unsigned domid;

    store->progress_at = g_get_monotonic_time();
    if (value)
        g_hash_table_insert(store->values, g_strdup(path), value);
    else
        g_hash_table_remove(store->values, path);

    if (!watched || !store->hypervisor)
        return;
    /* NOLINTNEXTLINE(cert-err34-c): the path is one of ours. */
    if (value && sscanf(path, NAME_PATH, &domid) == 1)
        announce_name(store, domid, value);
    else if (births)
        announce(store, (struct name_change){.domid = NEW_DOMAIN});
}

static void fetch_changed(struct store *store, struct xs_handle *xs)
{
    for (char **event; xs && (event = xs_check_watch(xs)); free(event))
        fetch(store, xs, event[XS_WATCH_TOKEN], true);
}

static void carry_out(struct store *store, struct xs_handle *xs, const struct request *request)
{
    /* Without the watch only a later rename is missed. */
    if (xs && request->action == WATCH)
        xs_watch(xs, request->path, request->path);
    if (xs && request->action == UNWATCH)
        xs_unwatch(xs, request->path, request->path);
    else
        fetch(store, xs, request->path, request->action == WATCH);
    fetch_changed(store, xs);

    g_mutex_lock(&store->lock);
    if (request->action == UNWATCH)
        g_hash_table_remove(store->values, request->path);
    if (g_hash_table_lookup(store->current, request->path) == request)
        g_hash_table_remove(store->current, request->path);
    request_free(g_queue_pop_head(&store->requests));
    store->progress_at = g_get_monotonic_time();
    if (g_queue_is_empty(&store->requests))
        g_cond_signal(&store->answered);
    g_mutex_unlock(&store->lock);
}

static void *serve(void *data)
{
    struct store *store = data;
    struct xs_handle *xs = xs_open(0);
    struct pollfd fds[] = {{.fd = store->requests_fd, .events = POLLIN},
                           {.fd = xs ? xs_fileno(xs) : -1, .events = POLLIN}};

    for (;;) {
        g_mutex_lock(&store->lock);

        const struct request *request = g_queue_peek_head(&store->requests);
        bool closed = !store->hypervisor;

        g_mutex_unlock(&store->lock);
        if (closed)
            break;
        if (request) {
            carry_out(store, xs, request);
            continue;
        }
        poll(fds, G_N_ELEMENTS(fds), -1);
        eventfd_read(store->requests_fd, &(eventfd_t){0});
        fetch_changed(store, xs);
    }
    xs_close(xs);
    g_atomic_rc_box_release_full(store, store_clear);
    return NULL;
}

/* Starts the thread on first use. Returns with the lock held. */
static struct store *lock_store(struct hypervisor *hypervisor)
{
    struct store *store = hypervisor->store;

    if (!store) {
        store = hypervisor->store = g_atomic_rc_box_new0(struct store);
        store->hypervisor = hypervisor;
        store->requests_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        store->names_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        store->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        store->current = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_thread_unref(thread_new("xenstore", serve, g_atomic_rc_box_acquire(store)));
    }
    g_mutex_lock(&store->lock);
    return store;
}

void store_close(struct hypervisor *hypervisor)
{
    if (!hypervisor->store)
        return;

    struct store *store = lock_store(hypervisor);

    store->hypervisor = NULL;
    eventfd_write(store->requests_fd, 1);
    g_mutex_unlock(&store->lock);
    g_atomic_rc_box_release_full(store, store_clear);
}

static void submit(struct store *store, unsigned action, const char *path)
{
    struct request *request = g_new(struct request, 1);

    *request = (struct request){action, g_strdup(path)};
    if (g_queue_is_empty(&store->requests)) {
        store->progress_at = g_get_monotonic_time();
        eventfd_write(store->requests_fd, 1);
    }
    g_queue_push_tail(&store->requests, request);

    if (action == UNWATCH)
        g_hash_table_remove(store->current, path);
    else
        g_hash_table_insert(store->current, g_strdup(path), action == READ ? request : NULL);
}

/* Patience counts from the last answer, so a hung xenstored uses it up only once. */
static bool await_answers(struct store *store)
{
    while (!g_queue_is_empty(&store->requests)) {
        gint64 deadline = store->progress_at + store->hypervisor->patience_us;

        if (g_get_monotonic_time() >= deadline)
            return false;
        g_cond_wait_until(&store->answered, &store->lock, deadline);
    }
    return true;
}

void hypervisor_set_patience(struct hypervisor *hypervisor, gint64 microseconds)
{
    hypervisor->patience_us = microseconds;
}

bool hypervisor_await_names(struct hypervisor *hypervisor)
{
    struct store *store = lock_store(hypervisor);
    bool answered = await_answers(store);

    g_mutex_unlock(&store->lock);
    return answered;
}

/* Releases the lock. */
static char *take_value(struct store *store, const char *path)
{
    await_answers(store);

    char *value = g_strdup(g_hash_table_lookup(store->values, path));

    g_mutex_unlock(&store->lock);
    return value;
}

char *store_pool_name(struct hypervisor *hypervisor, unsigned id)
{
    g_autofree char *path = g_strdup_printf("/local/pool/%u/name", id);
    struct store *store = lock_store(hypervisor);

    /* Asking at every interval of a measurement would wake xenstored, and evict guests' lines. */
    if (hypervisor->patience_us)
        submit(store, READ, path);
    else if (!g_hash_table_contains(store->current, path))
        submit(store, WATCH, path);
    return take_value(store, path);
}

char *hypervisor_domain_name(struct hypervisor *hypervisor, unsigned domid)
{
    g_autofree char *path = g_strdup_printf(NAME_PATH, domid);
    struct store *store = lock_store(hypervisor);

    if (!g_hash_table_contains(store->current, path))
        submit(store, READ, path);
    return take_value(store, path);
}

int hypervisor_watch_names(struct hypervisor *hypervisor)
{
    struct store *store = lock_store(hypervisor);

    submit(store, WATCH, BIRTHS_PATH);
    g_mutex_unlock(&store->lock);
    return store->names_fd;
}

void hypervisor_follow_name(struct hypervisor *hypervisor, unsigned domid, bool follow)
{
    g_autofree char *path = g_strdup_printf(NAME_PATH, domid);
    struct store *store = lock_store(hypervisor);

    submit(store, follow ? WATCH : UNWATCH, path);
    g_mutex_unlock(&store->lock);
}

bool hypervisor_next_name(struct hypervisor *hypervisor, struct name_change *change)
{
    struct store *store = lock_store(hypervisor);
    g_autofree struct name_change *next = g_queue_pop_head(&store->changes);

    if (next)
        *change = *next;
    else
        eventfd_read(store->names_fd, &(eventfd_t){0});
    g_mutex_unlock(&store->lock);
    return next;
}
