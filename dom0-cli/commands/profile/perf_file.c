/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The layout is that of tools/perf/Documentation/perf.data-file-format.txt in Linux.
 *
 * perf knows one kernel, and would look for it on the machine where it runs. So every sample is
 * written as a user's. A domain is three processes with its name, one for each mode, because Xen,
 * a kernel and its programs may all use the same addresses. A vCPU is a thread of each.
 */
#include "commands/profile/perf_file.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/text.h"
#include "events/resolve.h"
#include "model/summary.h"

enum {
    /* A thread's id ends in its vCPU's number. */
    THREADS_PER_PROCESS = 10000,
    MAX_PROCESSES = INT32_MAX / THREADS_PER_PROCESS - 1,
    MAX_NAME = 1024, /* In columns. */

    FEATURE_OS_RELEASE = 4,
    FEATURE_CPU = 8,
    FEATURE_EVENTS = 12,
};

struct section {
    uint64_t offset, size;
};

struct header {
    char magic[8];
    uint64_t size, attribute_size;
    struct section attributes, data, event_types;
    uint64_t features[4];

    /* The one attribute, in its first version, which every perf takes. */
    uint8_t attribute[PERF_ATTR_SIZE_VER0];
    struct section ids;
};

struct process {
    gint64 key;
    uint32_t id;
    char *name;
    struct symbol_file *symbols;
};

struct perf_file {
    struct output output;
    struct header header;
    const struct sampling_plan *plan;
    const GPtrArray *symbols;
    GHashTable *processes; /* By serial and mode. */
    GHashTable *threads;   /* The ids that have been named. */
};

static int open_output(struct output *output, const char *path, unsigned flags)
{
    if (output_open(output, path, flags) < 0)
        return -1;
    if (output->stream != stdout && lseek(fileno(output->stream), 0, SEEK_CUR) == 0)
        return 0;
    output_discard(output);
    return fail_usage("a profile cannot go to a pipe or a terminal: give -o a file");
}

int perf_file_check(const char *path, bool replace)
{
    struct output output;
    int result = open_output(&output, path, replace ? OUTPUT_REPLACE : 0);

    output_discard(&output);
    return result;
}

static void process_free(void *data)
{
    struct process *process = data;

    g_free(process->name);
    g_free(process);
}

static void fill_header(struct header *header, const struct sampling_plan *plan)
{
    uint64_t select = plan->event.select[XEN_XCMISS_CORE_MAIN];
    struct perf_event_attr attribute = {
        .type = PERF_TYPE_RAW,
        .size = sizeof(header->attribute),
        .config = select & ~SELECT_RINGS,
        .sample_period = plan->period,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                       PERF_SAMPLE_PERIOD,
        .exclude_user = !(select & XEN_XCMISS_SELECT_USR),
        .exclude_kernel = !(select & XEN_XCMISS_SELECT_OS),
    };
    size_t size = offsetof(struct header, attribute);

    *header = (struct header){.size = size,
                              .attribute_size = sizeof(*header) - size,
                              .attributes = {size, sizeof(*header) - size},
                              .data = {sizeof(*header), 0}};
    memcpy(header->magic, "PERFILE2", sizeof(header->magic));
    memcpy(header->attribute, &attribute, sizeof(header->attribute));
}

/* The header follows the data to the disk, so it never promises more than is there. */
int perf_file_checkpoint(struct perf_file *file)
{
    if (output_flush(&file->output) < 0)
        return -1;
    if (pwrite(fileno(file->output.stream), &file->header, sizeof(file->header), 0) < 0)
        return fail("cannot write to %s: %s", file->output.path, strerror(errno));
    return 0;
}

static void put(struct perf_file *file, const void *bytes, size_t size)
{
    fwrite(bytes, 1, size, file->output.stream);
}

/* With at least one zero after it. */
static size_t padded_size(const char *text)
{
    return strlen(text) / 8 * 8 + 8;
}

static void put_padded(struct perf_file *file, const char *text)
{
    put(file, text, strlen(text));
    put(file, &(uint64_t){0}, padded_size(text) - strlen(text));
}

/* `text`, which follows the body, may be NULL. */
static void put_record(struct perf_file *file, unsigned type, unsigned misc, const void *body,
                       size_t size, const char *text)
{
    struct perf_event_header header = {type, misc,
                                       sizeof(header) + size + (text ? padded_size(text) : 0)};

    put(file, &header, sizeof(header));
    put(file, body, size);
    if (text)
        put_padded(file, text);
    file->header.data.size += header.size;
}

/* No sample refers to it, but without one perf warns that kernel addresses were restricted. */
static void put_kernel(struct perf_file *file)
{
    struct {
        int32_t process, thread;
        struct segment segment;
    } body = {-1, 0, {1, 1, 1}};

    put_record(file, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, &body, sizeof(body),
               "[kernel.kallsyms]_text");
}

struct perf_file *perf_file_open(const char *path, bool replace, const struct sampling_plan *plan,
                                 const GPtrArray *symbols)
{
    struct output output;
    struct stat status;

    if (open_output(&output, path, OUTPUT_STREAM | (replace ? OUTPUT_REPLACE : 0)) < 0)
        return NULL;
    /* The addresses give away where each kernel lies. */
    if (!fstat(fileno(output.stream), &status) && S_ISREG(status.st_mode))
        fchmod(fileno(output.stream), 0600);

    struct perf_file *file = g_new(struct perf_file, 1);

    *file = (struct perf_file){
        .output = output,
        .plan = plan,
        .symbols = symbols,
        .processes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, process_free),
        .threads = g_hash_table_new(NULL, NULL),
    };
    fill_header(&file->header, plan);
    put(file, &file->header, sizeof(file->header));
    put_kernel(file);
    return file;
}

/* With the build id, perf takes no names from a file that has been rebuilt since. */
static void put_mapping(struct perf_file *file, uint32_t process, struct segment segment,
                        const char *path, const struct symbol_file *symbols)
{
    struct {
        uint32_t process, thread;
        struct segment segment;
        uint32_t build_id_size;
        uint8_t build_id[MAX_BUILD_ID];
        uint32_t protection, flags;
    } body = {process, process, segment, .protection = PROT_READ | PROT_EXEC, .flags = MAP_PRIVATE};

    if (symbols) {
        body.build_id_size = symbols->build_id_size;
        memcpy(body.build_id, symbols->build_id, sizeof(body.build_id));
    }
    put_record(file, PERF_RECORD_MMAP2,
               PERF_RECORD_MISC_USER | (body.build_id_size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0),
               &body, sizeof(body), path);
}

static void name_thread(struct perf_file *file, const struct process *process, uint32_t thread)
{
    uint32_t body[] = {process->id, thread};

    if (g_hash_table_add(file->threads, GUINT_TO_POINTER(thread)))
        put_record(file, PERF_RECORD_COMM, 0, body, sizeof(body), process->name);
}

static struct process *add_process(struct perf_file *file, gint64 key, unsigned mode,
                                   const struct domain *domain)
{
    g_autofree char *name = text_printable(domain ? domain->name : IDLE_LABEL);
    struct process *process = g_new(struct process, 1);
    struct symbol_file *symbols = NULL;
    const char *place = "[guest-user]";

    if (mode == XEN_XCMISS_MODE_XEN) {
        place = "[xen]";
        symbols = symbols_find(file->symbols, NULL);
    } else if (mode == XEN_XCMISS_MODE_GUEST_KERNEL && domain) {
        place = "[guest-kernel]";
        symbols = symbols_find(file->symbols, domain);
    }
    *process = (struct process){key, (g_hash_table_size(file->processes) + 1) * THREADS_PER_PROCESS,
                                text_fit(name, MAX_NAME), symbols};
    g_hash_table_insert(file->processes, &process->key, process);

    name_thread(file, process, process->id);
    put_mapping(file, process->id, (struct segment){.size = UINT64_MAX}, place, NULL);
    for (guint i = 0; symbols && i < symbols->code->len; i++)
        put_mapping(file, process->id, g_array_index(symbols->code, struct segment, i),
                    symbols->path, symbols);
    return process;
}

int perf_file_add(struct perf_file *file, const struct xen_xcmiss_sample *sample,
                  const struct domain *domain)
{
    gint64 key = (gint64)sample->mode << 32 | sample->serial;
    struct process *process = g_hash_table_lookup(file->processes, &key);

    if (!process && g_hash_table_size(file->processes) == MAX_PROCESSES)
        return fail("a profile has room for %d domains: profile for a shorter time",
                    MAX_PROCESSES / 3);
    if (!process)
        process = add_process(file, key, sample->mode, domain);
    if (process->symbols)
        symbols_note(process->symbols, sample->ip);

    struct {
        uint64_t address;
        uint32_t process, thread;
        uint64_t time, cpu, period;
    } body = {sample->ip,   process->id, process->id + sample->vcpu,
              sample->time, sample->cpu, file->plan->period};

    name_thread(file, process, body.thread);
    put_record(file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, &body, sizeof(body), NULL);
    return 0;
}

static void put_string(struct perf_file *file, const char *text)
{
    put(file, &(uint32_t){padded_size(text)}, sizeof(uint32_t));
    put_padded(file, text);
}

/* A table of sections follows the data, and then what they hold, both in the features' order. */
static void put_features(struct perf_file *file, const struct host *host)
{
    g_autofree char *version = text_printable(host->xen.version ?: "unknown");
    g_autofree char *release = g_strconcat("Xen ", version, NULL);
    g_autofree char *cpu = text_printable(host->cpu.brand ?: "unknown");
    const char *event = file->plan->event.name;
    const uint32_t events[] = {1, sizeof(file->header.attribute)}, id_count = 0;
    struct section sections[] = {
        {.size = sizeof(uint32_t) + padded_size(release)},
        {.size = sizeof(uint32_t) + padded_size(cpu)},
        {.size =
             sizeof(events) + events[1] + sizeof(id_count) + sizeof(uint32_t) + padded_size(event)},
    };
    uint64_t offset = file->header.data.offset + file->header.data.size + sizeof(sections);

    for (size_t i = 0; i < G_N_ELEMENTS(sections); offset += sections[i++].size)
        sections[i].offset = offset;
    put(file, sections, sizeof(sections));
    put_string(file, release);
    put_string(file, cpu);
    put(file, events, sizeof(events));
    put(file, file->header.attribute, events[1]);
    put(file, &id_count, sizeof(id_count));
    put_string(file, event);
    file->header.features[0] = 1 << FEATURE_OS_RELEASE | 1 << FEATURE_CPU | 1 << FEATURE_EVENTS;
}

int perf_file_close(struct perf_file *file, uint64_t lost, const struct host *host)
{
    put_record(file, PERF_RECORD_LOST_SAMPLES, 0, &lost, sizeof(lost), NULL);
    put_features(file, host);

    int result = perf_file_checkpoint(file);

    output_discard(&file->output);
    g_hash_table_unref(file->processes);
    g_hash_table_unref(file->threads);
    g_free(file);
    return result;
}
