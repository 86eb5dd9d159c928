/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/fail.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

static struct {
    char *message, *cause;
    const char *cure;
    int status;
} last = {.status = EXIT_FAILURE};

/* Takes over `cause`. */
static int record(int status, char *cause, const char *cure)
{
    g_free(last.message);
    g_free(last.cause);
    last.message = g_strjoin(": ", cause, cure, NULL);
    last.cause = cause;
    last.cure = cure;
    last.status = status;
    return -1;
}

int fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    record(EXIT_FAILURE, g_strdup_vprintf(format, arguments), NULL);
    va_end(arguments);
    return -1;
}

int fail_with(int exit_status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    record(exit_status, g_strdup_vprintf(format, arguments), NULL);
    va_end(arguments);
    return -1;
}

int fail_with_cure(const char *cure, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    record(EXIT_FAILURE, g_strdup_vprintf(format, arguments), cure);
    va_end(arguments);
    return -1;
}

int fail_again(struct failure failure)
{
    return record(failure.status, g_strdup(failure.cause), failure.cure);
}

struct failure failure_keep(void)
{
    return (struct failure){g_intern_string(failure_message()),
                            g_intern_string(last.cause ? last.cause : ""), last.cure, last.status};
}

const char *failure_message(void)
{
    return last.message ? last.message : "";
}

int failure_status(void)
{
    return last.status;
}

void notice(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *safe = text_printable(line);
    fprintf(stderr, "xcmiss: %s\n", safe);
}
