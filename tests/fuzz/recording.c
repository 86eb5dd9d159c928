/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A libFuzzer target for the reader and every report. Mutated files would nearly all stop at a
 * checksum, so an input is the frames' contents, and gets its checksums here:
 *
 *   byte 0   which report to make; with its top bit set, the rest is a file, taken as it is
 *   byte 1   the format's version
 *   then     frames, with NEXT_CHUNK or NEXT_PART before each
 *
 * With XCMISS_FUZZ_SEED=RECORDING, it prints that recording in this form and exits.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "commands/report/report.h"

#define SEPARATOR "\xf0\x0d\xfe"
#define NEXT_CHUNK SEPARATOR "C"
#define NEXT_PART SEPARATOR "P"

enum {
    SEPARATOR_SIZE = sizeof(NEXT_CHUNK) - 1,
    RAW_FILE = 0x80,
    SEED_CHUNKS = 4
};

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int file;
static char *path;
static FILE *sink;
static ZSTD_CCtx *compressor;

static void print_seed(const char *recording)
{
    struct frame_source source;
    struct cursor content;
    int fd = open(recording, O_RDONLY);
    uint8_t version;

    frame_source_init(&source, fd, lseek(fd, 0, SEEK_END));
    putchar(0);
    if (pread(fd, &version, 1, MAGIC_SIZE) != 1)
        abort();
    putchar(version);
    for (uint32_t chunk = 0; chunk < SEED_CHUNKS; chunk++)
        for (uint32_t part = 0; frame_read(&source, chunk, part, &content) == FRAME_GOOD; part++) {
            fputs(part ? NEXT_PART : NEXT_CHUNK, stdout);
            fwrite(content.next, 1, content.end - content.next, stdout);
        }
    frame_source_free(&source);
}

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED)
{
    const char *seed = getenv("XCMISS_FUZZ_SEED");

    if (seed) {
        print_seed(seed);
        exit(EXIT_SUCCESS);
    }
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    file = memfd_create("recording", 0);
    path = g_strdup_printf("/proc/self/fd/%d", file);
    sink = fopen("/dev/null", "w");
    compressor = frame_compressor();
    return 0;
}

static void build_file(GByteArray *bytes, const uint8_t *data, const uint8_t *end)
{
    struct frame_place place = {.chunk = -1};
    const uint8_t version[FILE_HEADER_SIZE - MAGIC_SIZE] = {*data++};

    g_byte_array_append(bytes, (const uint8_t *)RECORDING_MAGIC, MAGIC_SIZE);
    g_byte_array_append(bytes, version, sizeof(version));
    while (end - data >= SEPARATOR_SIZE) {
        bool new_chunk = data[SEPARATOR_SIZE - 1] != 'P';

        place.chunk += new_chunk;
        place.part = new_chunk ? 0 : place.part + 1;
        data += SEPARATOR_SIZE;

        const uint8_t *next = memmem(data, end - data, SEPARATOR, SEPARATOR_SIZE - 1) ?: end;

        frame_append(bytes, compressor, place, &(struct frame_section){data, next - data}, 1);
        data = next;
    }
}

static struct report_request choose_request(uint8_t choice)
{
    static const enum format formats[] = {FORMAT_TEXT, FORMAT_JSON, FORMAT_HTML, FORMAT_PERFETTO};
    struct report_request request = {(choice & 0x1f) % (SUBJECT_VICTIM + 1),
                                     formats[choice >> 3 & 3], WHOLE_RECORDING, .victim = "*[a-m]"};

    if (choice & 0x20)
        request.window = (struct window){300 * NS_PER_MS, 9 * NS_PER_SECOND, 400 * NS_PER_MS};
    if (choice & 0x40)
        request.glob = "[a-z]*";
    return request;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;

    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct report_request request = choose_request(data[0]);

    if (data[0] & RAW_FILE)
        g_byte_array_append(bytes, data + 1, size - 1);
    else
        build_file(bytes, data + 1, data + size);
    if (ftruncate(file, 0) || pwrite(file, bytes->data, bytes->len, 0) != bytes->len)
        abort();
    report_write(path, &request, sink);
    return 0;
}
