/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The experiment that is rebooting this host, as its service sees it. */
#pragma once

/* Makes the run that this boot is for, and reboots again. */
int resume_after_boot(void);

int resume_cancel(void);
