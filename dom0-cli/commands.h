/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands. Each gets its own name as argv[0], and returns an exit status or fail()'s -1. */
#pragma once
