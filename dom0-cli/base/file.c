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

/* The one file that is half written, and must not outlive a Ctrl-C. */
static const char *_Atomic unfinished;

void output_die(int signal_number)
{
    const char *path = unfinished;

    if (path)
        unlink(path);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

/* A signal that is ignored, or that ends a measurement, keeps its meaning. */
static void catch_if_fatal(int signal_number)
{
    struct sigaction current;

    if (!sigaction(signal_number, NULL, &current) && current.sa_handler == SIG_DFL)
        signal(signal_number, output_die);
}

bool holds_data(const char *path)
{
    struct stat status;

    return !stat(path, &status) && S_ISREG(status.st_mode) && status.st_size;
}

int fail_on_file(const char *verb, const char *path)
{
    return fail("cannot %s %s: %s%s", verb, path, strerror(errno),
                errno == EACCES && geteuid() ? ": run as root" : "");
}

static int write_failure(const struct output *output)
{
    if (output->flags & OUTPUT_SYSTEM)
        return fail_on_file("write to", output->path);
    return fail("cannot write to %s: %s", output->path ?: "standard output", strerror(errno));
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
    mode_t mode = output->flags & OUTPUT_SYSTEM ? 0644 : 0666;
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, mode);

    if (fd < 0)
        return -1;
    if (old)
        fchmod(fd, old->st_mode & 0777);
    output->temporary = g_steal_pointer(&temporary);
    unfinished = output->temporary;
    catch_if_fatal(SIGINT);
    catch_if_fatal(SIGTERM);
    catch_if_fatal(SIGHUP);
    return fd;
}

/*
 * Keeps other xcmiss processes from the name until we end, or claim another. The lock is on a byte
 * of the folder, so it needs no file and outlasts a rename. A folder takes only shared locks, so we
 * take one and then look for others.
 */
static int claim_name(const char *path)
{
    static int folder = -1;
    g_autofree char *target = realpath(path, NULL);
    g_autofree char *parent = g_path_get_dirname(target ?: path);
    g_autofree char *name = g_path_get_basename(target ?: path);
    struct flock lock = {.l_type = F_RDLCK, .l_start = g_str_hash(name), .l_len = 1};

    if (folder >= 0)
        close(folder);
    folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fcntl(folder, F_SETLK, &lock) < 0)
        return 0;
    lock.l_type = F_WRLCK;
    if (fcntl(folder, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK)
        return 0;
    return fail("process %d is writing %s: stop it, or choose another name", lock.l_pid, path);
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
    bool is_file = !is_stderr && (!exists || S_ISREG(old.st_mode));

    if (is_file && !(flags & OUTPUT_SYSTEM) && claim_name(path) < 0)
        return -1;
    if (!(flags & OUTPUT_REPLACE) && !is_stderr && holds_data(path))
        return fail("%s exists: choose another name, or replace it with --force", path);
    output->path = g_strdup(path);
    if (is_stderr)
        fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (flags & OUTPUT_STREAM || (exists && !S_ISREG(old.st_mode)))
        fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    else
        fd = open_temporary(output, exists ? &old : NULL);
    output->stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (output->stream)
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

    unfinished = NULL;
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

    if (!result && output->temporary && fsync(fileno(output->stream)))
        result = write_failure(output);
    if (!result)
        result = output_publish(output);
    output_discard(output);
    return result;
}

void output_discard(struct output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary) {
        unlink(output->temporary);
        unfinished = NULL;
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

int file_write(const char *path, const char *data, ssize_t size)
{
    g_autofree char *parent = g_path_get_dirname(path);
    struct output output;

    if (make_folder(parent))
        return -1;
    if (output_open(&output, path, OUTPUT_REPLACE | OUTPUT_SYSTEM))
        return -1;
    fwrite(data, 1, size < 0 ? strlen(data) : (size_t)size, output.stream);
    if (output_commit(&output))
        return -1;

    int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    fsync(folder);
    close(folder);
    return 0;
}

int file_read(const char *path, char **data, size_t *size)
{
    g_autoptr(GError) error = NULL;

    if (access(path, R_OK))
        return fail_on_file("read", path);
    return g_file_get_contents(path, data, size, &error) ? 0 : fail("%s", error->message);
}

int file_copy(const char *from, const char *to)
{
    g_autofree char *data = NULL;
    size_t size = 0;

    return file_read(from, &data, &size) ? -1 : file_write(to, data, size);
}

int make_folder(const char *path)
{
    return g_mkdir_with_parents(path, 0755) ? fail_on_file("create the folder", path) : 0;
}

int delete_file(const char *path)
{
    return unlink(path) && errno != ENOENT ? fail_on_file("delete", path) : 0;
}
