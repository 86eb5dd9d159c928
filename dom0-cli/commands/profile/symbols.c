/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/profile/symbols.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "model/summary.h"

#define XEN_OWNER "xen"

/* Copies a part of the file, if it is all there. */
static bool take(GMappedFile *elf, uint64_t offset, void *part, size_t size)
{
    size_t length = g_mapped_file_get_length(elf);

    if (offset > length || size > length - offset)
        return false;
    memcpy(part, g_mapped_file_get_contents(elf) + offset, size);
    return true;
}

static uint64_t padded(uint64_t size)
{
    return (size + 3) & ~UINT64_C(3);
}

static void find_build_id(struct symbol_file *file, GMappedFile *elf, const Elf64_Shdr *notes)
{
    struct {
        Elf64_Nhdr header;
        char name[4];
    } note;

    for (uint64_t at = 0;
         at < notes->sh_size && take(elf, notes->sh_offset + at, &note, sizeof(note));
         at += sizeof(note.header) + padded(note.header.n_namesz) + padded(note.header.n_descsz))
        if (note.header.n_type == NT_GNU_BUILD_ID && !memcmp(note.name, "GNU", 4) &&
            note.header.n_descsz <= MAX_BUILD_ID &&
            take(elf, notes->sh_offset + at + sizeof(note), file->build_id, note.header.n_descsz))
            file->build_id_size = note.header.n_descsz;
}

static int read_elf(struct symbol_file *file, GMappedFile *elf)
{
    Elf64_Ehdr header;
    Elf64_Shdr section;
    Elf64_Phdr segment;
    bool has_symbols = false;

    if (!take(elf, 0, &header, sizeof(header)) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64)
        return fail("it is no x86-64 ELF file");
    for (size_t i = 0; i < header.e_shnum; i++) {
        if (!take(elf, header.e_shoff + i * sizeof(section), &section, sizeof(section)))
            return fail("it is cut short");
        has_symbols |= section.sh_type == SHT_SYMTAB;
        if (section.sh_type == SHT_NOTE && !file->build_id_size)
            find_build_id(file, elf, &section);
    }
    for (size_t i = 0; i < header.e_phnum; i++)
        if (take(elf, header.e_phoff + i * sizeof(segment), &segment, sizeof(segment)) &&
            segment.p_type == PT_LOAD && segment.p_flags & PF_X) {
            struct segment code = {segment.p_vaddr, segment.p_memsz, segment.p_offset};

            g_array_append_val(file->code, code);
        }
    if (!has_symbols)
        return fail("it is stripped");
    return file->code->len ? 0 : fail("it has no code to load");
}

static void move_code(struct symbol_file *file, uint64_t start)
{
    uint64_t shift = start - g_array_index(file->code, struct segment, 0).address;

    for (guint i = 0; i < file->code->len; i++)
        g_array_index(file->code, struct segment, i).address += shift;
}

/* Cuts a last "@ADDRESS" off the path, unless it is part of a file's name. Returns it, or 0. */
static uint64_t cut_address(char *path)
{
    char *at = strrchr(path, '@');
    guint64 address;

    if (!at || g_file_test(path, G_FILE_TEST_EXISTS) ||
        !g_ascii_string_to_unsigned(at + (g_ascii_strncasecmp(at, "@0x", 3) ? 1 : 3), 16, 1,
                                    G_MAXUINT64, &address, NULL))
        return 0;
    *at = '\0';
    return address;
}

static int load(struct symbol_file *file, const char *typed)
{
    /* No shell expands the tilde in OWNER=~/file. */
    g_autofree char *path = g_str_has_prefix(typed, "~/")
                                ? g_strconcat(g_get_home_dir(), typed + 1, NULL)
                                : g_strdup(typed);
    uint64_t start = cut_address(path);
    g_autoptr(GError) error = NULL;

    if (!(file->path = realpath(path, NULL)))
        return fail("cannot read %s: %s", path, strerror(errno));
    if (!g_file_test(file->path, G_FILE_TEST_IS_REGULAR))
        return fail("cannot read %s: it is not a file", path);

    g_autoptr(GMappedFile) elf = g_mapped_file_new(file->path, FALSE, &error);

    if (!elf)
        return fail("%s", error->message);
    if (read_elf(file, elf) < 0)
        return fail("%s gives no symbols, as %s. Name the file that the linker wrote, such as "
                    "xen-syms or vmlinux, and not the one that is booted",
                    path, failure_message());
    if (start)
        move_code(file, start);
    return 0;
}

static void symbol_file_free(void *data)
{
    struct symbol_file *file = data;

    g_free(file->owner);
    free(file->path);
    g_array_unref(file->code);
    g_free(file);
}

static int add_file(GPtrArray *files, const char *argument)
{
    const char *equals = strchr(argument, '=');

    if (!equals || equals == argument || !equals[1])
        return fail_usage("--symbols takes DOMAIN=ELF or xen=ELF, not '%s'", argument);

    struct symbol_file *file = g_new0(struct symbol_file, 1);

    file->owner = g_strndup(argument, equals - argument);
    file->code = g_array_new(FALSE, FALSE, sizeof(struct segment));
    g_ptr_array_add(files, file);
    for (guint i = 0; i + 1 < files->len; i++)
        if (!strcmp(((struct symbol_file *)files->pdata[i])->owner, file->owner))
            return fail_usage("--symbols names '%s' twice: give it one file", file->owner);
    return load(file, equals + 1);
}

GPtrArray *symbols_load(const GPtrArray *arguments)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(symbol_file_free);

    for (guint i = 0; i < arguments->len; i++)
        if (add_file(files, arguments->pdata[i]) < 0)
            return NULL;
    return g_steal_pointer(&files);
}

struct symbol_file *symbols_find(const GPtrArray *files, const struct domain *domain)
{
    for (guint i = 0; i < files->len; i++) {
        struct symbol_file *file = files->pdata[i];

        if (strcmp(file->owner, XEN_OWNER) ? domain && domain_matches(domain, file->owner)
                                           : !domain)
            return file;
    }
    return NULL;
}

int symbols_check_xen(const GPtrArray *files, const char *running)
{
    const struct symbol_file *file = symbols_find(files, NULL);
    char id[2 * MAX_BUILD_ID + 1] = "none";

    if (!file)
        return 0;
    for (size_t i = 0; i < file->build_id_size; i++)
        g_snprintf(id + 2 * i, 3, "%02x", file->build_id[i]);
    if (!running)
        notice("the running Xen has no build id, so %s cannot be checked against it", file->path);
    else if (strcmp(id, running) != 0)
        return fail("%s is not the running Xen: its build id is %s, and Xen's is %s. Name the "
                    "xen-syms of the build that was booted",
                    file->path, id, running);
    return 0;
}

void symbols_note(struct symbol_file *file, uint64_t address)
{
    for (guint i = 0; i < file->code->len; i++) {
        const struct segment *code = &g_array_index(file->code, struct segment, i);

        if (address - code->address < code->size) {
            file->inside++;
            return;
        }
    }
    file->outside++;
}

void symbols_review(const GPtrArray *files)
{
    for (guint i = 0; i < files->len; i++) {
        const struct symbol_file *file = files->pdata[i];

        if (!file->inside && !file->outside)
            notice("%s was not used: no kernel samples came from '%s'", file->path, file->owner);
        else if (file->outside > file->inside)
            notice("most kernel samples of '%s' lie outside %s. They may be in modules, or it is "
                   "the wrong file. If KASLR moved the kernel, add @ADDRESS, with that of _text "
                   "in its /proc/kallsyms",
                   file->owner, file->path);
    }
}
