/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lab-model: runs inside the lab, and asks the emulator for its own counts. */
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/request.h"

static const char usage[] =
    "usage: lab-model                  print every key and its value\n"
    "       lab-model get KEY...       print these keys' values\n"
    "       lab-model booted           let misses take time from now on\n"
    "       lab-model prefetch on|off  switch the L2 prefetcher of all CPUs\n"
    "       lab-model probe start\n"
    "       lab-model probe stop NAME  write NAME.* to the --out folder\n";

static const char *const errors[] = {
    [-REQUEST_INVALID] = "the emulator did not understand the request",
    [-REQUEST_BUFFER_TOO_SMALL] = "the report is too long",
    [-REQUEST_BAD_NAME] = "a name is 1 to 64 letters, digits, '-' or '_'",
    [-REQUEST_PROBE_IS_ON] = "the probe is on already: stop it first",
    [-REQUEST_PROBE_IS_OFF] = "the probe is off: start it first",
    [-REQUEST_NO_FOLDER] = "the probe has nowhere to write: start the lab with --out",
};

static void send_request(enum lab_request_type request, char *buffer, size_t size)
{
    int64_t reply = REQUEST_LEAF;
    uint32_t signature = request;

    __asm__ volatile("cpuid" : "+a"(reply), "+b"(buffer), "+c"(signature), "+d"(size) : : "memory");
    if (signature != REQUEST_SIGNATURE)
        errx(1, "this machine is not the lab");
    if (reply < 0)
        errx(1, "%s", errors[-reply]);
}

static const char *read_report(void)
{
    static char report[64 * 1024];

    send_request(REQUEST_READ, report, sizeof(report) - 1);
    return report;
}

static unsigned long long value_of(const char *report, const char *key)
{
    size_t length = strlen(key);

    for (const char *line = report; *line; line = strchr(line, '\n') + 1)
        if (!strncmp(line, key, length) && line[length] == ' ')
            return strtoull(line + length, NULL, 10);
    /* An event is listed once it has counted something. */
    if (strncmp(key, "event.r", strlen("event.r")) != 0)
        errx(1, "no key '%s': run lab-model without arguments to see them all", key);
    return 0;
}

static bool is_command(char **argv, const char *first, const char *second)
{
    return !strcmp(argv[1], first) && !strcmp(argv[2], second);
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        fputs(read_report(), stdout);
    } else if (argc > 2 && !strcmp(argv[1], "get")) {
        const char *report = read_report();

        for (int i = 2; i < argc; i++)
            printf("%llu\n", value_of(report, argv[i]));
    } else if (argc == 2 && !strcmp(argv[1], "booted")) {
        send_request(REQUEST_BOOTED, NULL, 0);
    } else if (argc == 3 && is_command(argv, "prefetch", "on")) {
        send_request(REQUEST_PREFETCH_ON, NULL, 0);
    } else if (argc == 3 && is_command(argv, "prefetch", "off")) {
        send_request(REQUEST_PREFETCH_OFF, NULL, 0);
    } else if (argc == 3 && is_command(argv, "probe", "start")) {
        send_request(REQUEST_PROBE_START, NULL, 0);
    } else if (argc == 4 && is_command(argv, "probe", "stop")) {
        send_request(REQUEST_PROBE_STOP, argv[3], strlen(argv[3]));
    } else {
        fputs(usage, stderr);
        return 2;
    }
    return 0;
}
