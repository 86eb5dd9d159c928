/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The systemd unit that runs `xcmiss ab --resume` after a boot. It exists only while needed. */
#pragma once

#include <jansson.h>

#define SERVICE_NAME "xcmiss-ab.service"

/* Installs and enables it, for `program`. `job` is what service_job then gives back. */
int service_install(const char *root, const char *program, const json_t *job);
int service_remove(const char *root);

/* NULL if the service is not installed. The caller owns it. */
json_t *service_job(const char *root);
