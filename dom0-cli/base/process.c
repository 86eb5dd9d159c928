/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/process.h"

#include "base/fail.h"

int program_run(char **output, const char *program, ...)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    g_autofree char *printed = NULL;
    g_autofree char *complaint = NULL;
    /* Plain `su` leaves /usr/sbin off the PATH. */
    g_autofree char *path =
        g_find_program_in_path(program) ?: g_strconcat("/usr/sbin/", program, NULL);
    va_list arguments;
    int status;

    g_ptr_array_add(argv, path);
    va_start(arguments, program);
    do
        g_ptr_array_add(argv, va_arg(arguments, char *));
    while (argv->pdata[argv->len - 1]);
    va_end(arguments);

    if (!g_spawn_sync(NULL, (char **)argv->pdata, NULL, G_SPAWN_DEFAULT, NULL, NULL, &printed,
                      &complaint, &status, &error))
        return fail("cannot run %s: %s", program, error->message);
    if (!g_spawn_check_wait_status(status, &error))
        return fail("%s failed: %s", program, *g_strstrip(complaint) ? complaint : error->message);
    if (output)
        *output = g_strchomp(g_steal_pointer(&printed));
    return 0;
}
