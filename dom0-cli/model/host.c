/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/host.h"

#include <math.h>

#include "base/text.h"

const char *const setting_names[SETTING_COUNT] = {
    "timeslice_ms", "ratelimit_us", "migration_delay_us", "weight",
    "cap",          "period_us",    "budget_us",          "extratime"};

/* Xen has fewer domains, CPUs and vCPUs. It bounds the memory that a file can make us take. */
enum {
    MAX_LIST_LENGTH = 1 << 15
};

/* Where a struct's member lies in JSON. A list of fields ends with {0}. */
struct field {
    const char *key;
    size_t offset;
    enum {
        TEXT,
        INTEGER,
        SETTINGS,
        OBJECT,
        LIST
    } kind;
    bool always;               /* It is written even when unknown, as null or {}. */
    const struct field *inner; /* Of an object, or of a list's entries, */
    size_t size;               /* which are this large. */
};

#define FIELD(type, member, ...)                                                                   \
    {                                                                                              \
#member, offsetof(struct type, member), .kind = __VA_ARGS__                                \
    }
#define LIST_OF(type, fields) LIST, .inner = (fields), .size = sizeof(struct type)

/* clang-format off */
static const struct field xen_fields[] = {
    FIELD(host_xen, version, TEXT), FIELD(host_xen, build_id, TEXT, .always = true),
    FIELD(host_xen, boot_line, TEXT), {0}};
static const struct field processor_fields[] = {
    FIELD(host_processor, brand, TEXT), FIELD(host_processor, vendor, TEXT),
    FIELD(host_processor, family, INTEGER), FIELD(host_processor, model, INTEGER),
    FIELD(host_processor, stepping, INTEGER), {0}};
static const struct field cpu_fields[] = {
    FIELD(host_cpu, id, INTEGER), FIELD(host_cpu, core, INTEGER), FIELD(host_cpu, socket, INTEGER),
    FIELD(host_cpu, pool, INTEGER, .always = true), FIELD(host_cpu, core_type, TEXT),
    FIELD(host_cpu, llc, INTEGER), FIELD(host_cpu, llc_kib, INTEGER),
    FIELD(host_cpu, node, INTEGER), {0}};
static const struct field pool_fields[] = {
    FIELD(host_pool, id, INTEGER), FIELD(host_pool, name, TEXT), FIELD(host_pool, scheduler, TEXT),
    FIELD(host_pool, settings, SETTINGS, .always = true), {0}};
static const struct field vcpu_fields[] = {
    FIELD(host_vcpu, hard, TEXT), FIELD(host_vcpu, soft, TEXT),
    FIELD(host_vcpu, settings, SETTINGS), {0}};
static const struct field domain_fields[] = {
    FIELD(host_domain, id, INTEGER), FIELD(host_domain, name, TEXT), FIELD(host_domain, uuid, TEXT),
    FIELD(host_domain, pool, INTEGER, .always = true),
    FIELD(host_domain, settings, SETTINGS, .always = true),
    FIELD(host_domain, vcpus, LIST_OF(host_vcpu, vcpu_fields)), {0}};

/* In the order of enum host_parts. */
static const struct field host_fields[] = {
    FIELD(host, xen, OBJECT, .inner = xen_fields),
    FIELD(host, cpu, OBJECT, .inner = processor_fields),
    FIELD(host, cpus, LIST_OF(host_cpu, cpu_fields)),
    FIELD(host, pools, LIST_OF(host_pool, pool_fields)),
    FIELD(host, domains, LIST_OF(host_domain, domain_fields)), {0}};
/* clang-format on */

const char *host_text(struct host *host, const char *text)
{
    return text ? g_string_chunk_insert_const(host->texts, text) : NULL;
}

static void *append(GArray **list, size_t size)
{
    if (!*list)
        *list = g_array_new(FALSE, TRUE, size);
    g_array_set_size(*list, (*list)->len + 1);
    return (*list)->data + ((*list)->len - 1) * size;
}

/* Returns `object`. With no JSON, it makes every member unknown and needs no host. */
static void *read_fields(struct host *host, const struct field *fields, json_t *json, void *object)
{
    for (const struct field *field = fields; field->key; field++) {
        json_t *value = json_object_get(json, field->key);
        void *member = (char *)object + field->offset;

        switch (field->kind) {
        case TEXT:
            *(const char **)member = host_text(host, json_string_value(value));
            break;
        case INTEGER:
            *(int64_t *)member =
                json_is_integer(value) ? MAX(json_integer_value(value), UNKNOWN) : UNKNOWN;
            break;
        case SETTINGS:
            for (enum setting i = 0; i < SETTING_COUNT; i++) {
                json_t *number = json_object_get(value, setting_names[i]);

                ((double *)member)[i] = json_is_number(number) ? json_number_value(number) : NAN;
            }
            break;
        case OBJECT:
            read_fields(host, field->inner, value, member);
            break;
        case LIST:
            for (size_t i = 0; i < MIN(json_array_size(value), MAX_LIST_LENGTH); i++)
                read_fields(host, field->inner, json_array_get(value, i),
                            append(member, field->size));
        }
    }
    return object;
}

static json_t *write_fields(const struct field *fields, const void *object, unsigned chosen);

/* NULL if it is unknown, and need not be written. */
static json_t *write_field(const struct field *field, const void *member)
{
    json_auto_t *value = NULL;

    switch (field->kind) {
    case TEXT:
        value = json_string(*(const char *const *)member);
        break;
    case INTEGER:
        value = *(const int64_t *)member == UNKNOWN ? NULL : json_integer(*(const int64_t *)member);
        break;
    case SETTINGS:
        value = json_object();
        for (enum setting i = 0; i < SETTING_COUNT; i++)
            if (!isnan(((const double *)member)[i]))
                json_object_set_new(value, setting_names[i],
                                    json_integer(((const double *)member)[i]));
        break;
    case OBJECT:
        value = write_fields(field->inner, member, ~0U);
        break;
    case LIST: {
        const GArray *list = *(GArray *const *)member;

        value = list ? json_array() : NULL;
        for (guint i = 0; i < array_length(list); i++)
            json_array_append_new(value,
                                  write_fields(field->inner, list->data + i * field->size, ~0U));
    }
    }
    if (field->always)
        return value ? json_incref(value) : json_null();
    return json_is_object(value) && !json_object_size(value) ? NULL : json_incref(value);
}

/* `chosen` has a bit for each field. */
static json_t *write_fields(const struct field *fields, const void *object, unsigned chosen)
{
    json_t *json = json_object();

    for (const struct field *field = fields; field->key; field++, chosen >>= 1)
        if (chosen & 1)
            json_object_set_new(json, field->key,
                                write_field(field, (const char *)object + field->offset));
    return json;
}

static struct host *read_host(json_t *json)
{
    struct host *host = g_rc_box_new0(struct host);

    host->texts = g_string_chunk_new(256);

    return read_fields(host, host_fields, json, host);
}

struct host *host_new(void)
{
    return read_host(NULL);
}

struct host *host_from_json(json_t *json)
{
    struct host *host = read_host(json);

    host->stored = json ? json_incref(json) : json_object();
    return host;
}

struct host *host_ref(struct host *host)
{
    return g_rc_box_acquire(host);
}

static void host_clear(void *data)
{
    struct host *host = data;

    array_foreach (struct host_domain, domain, host->domains)
        g_clear_pointer(&domain->vcpus, g_array_unref);
    g_clear_pointer(&host->cpus, g_array_unref);
    g_clear_pointer(&host->pools, g_array_unref);
    g_clear_pointer(&host->domains, g_array_unref);
    g_string_chunk_free(host->texts);
    json_decref(host->stored);
}

void host_unref(struct host *host)
{
    if (host)
        g_rc_box_release_full(host, host_clear);
}

struct host_cpu *host_add_cpu(struct host *host)
{
    return read_fields(NULL, cpu_fields, NULL, append(&host->cpus, sizeof(struct host_cpu)));
}

struct host_pool *host_add_pool(struct host *host)
{
    return read_fields(NULL, pool_fields, NULL, append(&host->pools, sizeof(struct host_pool)));
}

struct host_domain *host_add_domain(struct host *host)
{
    return read_fields(NULL, domain_fields, NULL,
                       append(&host->domains, sizeof(struct host_domain)));
}

struct host_vcpu *host_add_vcpu(struct host_domain *domain)
{
    return read_fields(NULL, vcpu_fields, NULL, append(&domain->vcpus, sizeof(struct host_vcpu)));
}

struct host_cpu *host_cpu(const struct host *host, int64_t id)
{
    /* Where numbers have no gaps, the first look finds it. */
    for (guint count = array_length(host->cpus), i = 0; id >= 0 && i < count; i++) {
        struct host_cpu *cpu =
            &g_array_index(host->cpus, struct host_cpu, (id % count + i) % count);

        if (cpu->id == id)
            return cpu;
    }
    return NULL;
}

const struct host_pool *host_pool(const struct host *host, int64_t id)
{
    array_foreach (const struct host_pool, pool, host->pools)
        if (pool->id == id && id != UNKNOWN)
            return pool;
    return NULL;
}

static json_t *stored_parts(json_t *stored, unsigned parts)
{
    json_t *json = json_object();

    for (const struct field *field = host_fields; field->key; field++, parts >>= 1)
        if (parts & 1)
            json_object_set(json, field->key, json_object_get(stored, field->key));
    return json;
}

json_t *host_to_json(const struct host *host, enum host_parts parts)
{
    if (!host)
        return NULL;
    if (!host->stored)
        return write_fields(host_fields, host, parts);
    return parts == HOST_WHOLE ? json_incref(host->stored) : stored_parts(host->stored, parts);
}

struct host *host_updated(const struct host *host, json_t *json)
{
    /* Only known keys carry over, so that a recording cannot grow it from chunk to chunk. */
    json_auto_t *merged = stored_parts(host->stored, HOST_WHOLE);

    json_object_update(merged, json);
    return host_from_json(merged);
}

bool hosts_agree(const struct host *a, const struct host *b, enum host_parts parts)
{
    if (a == b)
        return true;

    json_auto_t *first = host_to_json(a, parts), *second = host_to_json(b, parts);

    return json_equal(first, second);
}

bool same_settings(const double *a, const double *b)
{
    for (enum setting i = 0; i < SETTING_COUNT; i++)
        if (islessgreater(a[i], b[i]))
            return false;
    return true;
}

static bool same_configuration(const struct host_domain *a, const struct host_domain *b)
{
    for (guint i = 0; i < MIN(array_length(a->vcpus), array_length(b->vcpus)); i++) {
        const struct host_vcpu *first = &g_array_index(a->vcpus, struct host_vcpu, i);
        const struct host_vcpu *second = &g_array_index(b->vcpus, struct host_vcpu, i);

        if (g_strcmp0(first->hard, second->hard) || g_strcmp0(first->soft, second->soft) ||
            !same_settings(first->settings, second->settings))
            return false;
    }
    return a->pool == b->pool && same_settings(a->settings, b->settings);
}

GPtrArray *host_reconfigured(const struct host *before, const struct host *after)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    GPtrArray *names = g_ptr_array_new();

    array_foreach (struct host_domain, domain, before->domains)
        g_hash_table_insert(by_id, &domain->id, domain);
    array_foreach (const struct host_domain, domain, after->domains) {
        const struct host_domain *earlier = g_hash_table_lookup(by_id, &domain->id);

        if (earlier && domain->name && !g_strcmp0(earlier->uuid, domain->uuid) &&
            !same_configuration(earlier, domain))
            g_ptr_array_add(names, (char *)domain->name);
    }
    return names;
}

static void append_text(GString *heading, const char *before, const char *text)
{
    g_autofree char *safe = text_printable(text && *text ? text : "unknown");

    g_string_append(heading, before);
    g_string_append(heading, safe);
}

char *host_heading(const struct host *host)
{
    GString *heading = g_string_new(NULL);
    const char *separator = " ";

    append_text(heading, "Xen ", host->xen.version);
    append_text(heading, ", build ", host->xen.build_id);
    append_text(heading, "\nCPU: ", host->cpu.brand);
    if (host->cpus)
        g_string_append_printf(heading, ", %u online", host->cpus->len);
    g_string_append(heading, host->pools ? "\nScheduler:" : "\nScheduler: unknown");
    array_foreach (const struct host_pool, pool, host->pools) {
        append_text(heading, separator, pool->scheduler);
        append_text(heading, " (", pool->name);
        if (!isnan(pool->settings[SETTING_TIMESLICE_MS]))
            g_string_append_printf(heading, ", %g ms slice", pool->settings[SETTING_TIMESLICE_MS]);
        g_string_append_c(heading, ')');
        separator = ", ";
    }
    return g_string_free(heading, FALSE);
}
