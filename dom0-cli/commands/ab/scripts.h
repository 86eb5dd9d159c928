/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that an experiment's commands name, as far as their words tell. */
#pragma once

#include "commands/ab/experiment.h"

/*
 * The files and folders below `directory` that a command names by a relative path, or that a script
 * among them names in turn. The paths are relative, and interned.
 */
GPtrArray *scripts_named_files(const struct experiment *experiment, const char *directory);

/* The interned text of a script: a small file that begins with #!, or ends in .sh or .py. Else
 * NULL. */
const char *script_text(const char *directory, const char *name);

/* The words of a command. Quotes, and the shell's other punctuation, only separate them. */
char **script_words(const char *command);

/* Every setup, teardown and workload command, not copied. */
GPtrArray *scripts_commands(const struct experiment *experiment);
