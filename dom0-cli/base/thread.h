/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <glib.h>

/* As g_thread_new, but the thread takes no signals: those must interrupt the main thread's poll. */
GThread *thread_new(const char *name, GThreadFunc function, void *data);
