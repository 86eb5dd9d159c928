/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/unfinished.h"

bool holds_data(const char *path)
{
    struct stat status;

    return !stat(path, &status) && S_ISREG(status.st_mode) && status.st_size;
}

static int write_failure(const struct output *output)
{
    return fail("cannot write to %s: %s", output->path ? output->path : "standard output",
                strerror(errno));
}

static int open_temporary(struct output *output, const struct stat *old)
{
    /* A symbolic link stays, and its target is replaced. */
    char *target = realpath(output->path, NULL);

    if (target) {
        g_free(output->path);
        output->path = target;
    }

    g_autofree char *temporary = g_strconcat(output->path, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);

    if (fd < 0)
        return -1;
    if (old)
        fchmod(fd, old->st_mode & 0777);
    output->temporary = g_steal_pointer(&temporary);
    unfinished_set(output->temporary);
    return fd;
}

int output_open(struct output *output, const char *path, unsigned flags)
{
    struct stat old;
    int fd;

    *output = (struct output){.flags = flags};
    if (!path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout")) {
        output->stream = stdout;
        return 0;
    }

    bool exists = !stat(path, &old), is_stderr = !strcmp(path, "/dev/stderr");

    if (!(flags & OUTPUT_REPLACE) && !is_stderr && holds_data(path))
        return fail("%s exists: choose another name, or replace it with --force", path);
    output->path = g_strdup(path);
    if (is_stderr)
        fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (flags & OUTPUT_STREAM || (exists && !S_ISREG(old.st_mode)))
        fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    else
        fd = open_temporary(output, exists ? &old : NULL);
    if (fd >= 0 && (output->stream = fdopen(fd, "w")))
        return 0;
    write_failure(output);
    output_discard(output);
    return -1;
}

int output_flush(struct output *output)
{
    return fflush(output->stream) || ferror(output->stream) ? write_failure(output) : 0;
}

int output_publish(struct output *output)
{
    if (!output->temporary)
        return 0;

    /* From here on the result is worth keeping under any name. */
    g_autofree char *temporary = g_steal_pointer(&output->temporary);

    unfinished_set(NULL);
    if (!(output->flags & OUTPUT_REPLACE) && holds_data(output->path))
        return fail("something else has written %s meanwhile: the result is in %s", output->path,
                    temporary);
    if (rename(temporary, output->path))
        return fail("cannot create %s: %s; the result is in %s", output->path, strerror(errno),
                    temporary);
    return 0;
}

int output_commit(struct output *output)
{
    int result = output_flush(output);

    if (!result && output->temporary)
        result = fsync(fileno(output->stream)) ? write_failure(output) : output_publish(output);
    output_discard(output);
    return result;
}

void output_discard(struct output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary) {
        unlink(output->temporary);
        unfinished_set(NULL);
    }
    g_free(output->path);
    g_free(output->temporary);
    *output = (struct output){0};
}

void output_hold_sigpipe(bool hold)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    pthread_sigmask(hold ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}
