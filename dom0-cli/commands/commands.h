/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands. Each gets its own name as argv[0], and returns an exit status or fail()'s -1. */
#pragma once

int command_top(int argc, char **argv);
int command_stat(int argc, char **argv);
int command_trace(int argc, char **argv);
int command_record(int argc, char **argv);
int command_report(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_ab(int argc, char **argv);
int command_boot(int argc, char **argv);
int command_allow(int argc, char **argv);
int command_profile(int argc, char **argv);
int command_list(int argc, char **argv);
int command_doctor(int argc, char **argv);
