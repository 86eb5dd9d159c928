/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/fail.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

static char *message;
static int status = EXIT_FAILURE;

static int record(int new_status, const char *format, va_list arguments)
{
    /* The old message may be one of the arguments. */
    char *old = message;

    message = g_strdup_vprintf(format, arguments);
    status = new_status;
    g_free(old);
    return -1;
}

int fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    record(EXIT_FAILURE, format, arguments);
    va_end(arguments);
    return -1;
}

int fail_usage(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    record(EXIT_USAGE, format, arguments);
    va_end(arguments);
    return -1;
}

int fail_with(int exit_status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    record(exit_status, format, arguments);
    va_end(arguments);
    return -1;
}

const char *failure_message(void)
{
    return message ? message : "";
}

int failure_status(void)
{
    return status;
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
