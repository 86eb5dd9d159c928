/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/profile/symbols.h"

#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/fail.h"
#include "model/summary.h"

#define XEN_OWNER "xen"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

static void find_build_id(struct symbol_file *file, Elf_Data *notes)
{
    GElf_Nhdr note;

    for (size_t at = 0, name, id; (at = gelf_getnote(notes, at, &note, &name, &id));) {
        const char *bytes = notes->d_buf;

        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
            !memcmp(bytes + name, ELF_NOTE_GNU, note.n_namesz) && note.n_descsz <= MAX_BUILD_ID) {
            memcpy(file->build_id, bytes + id, note.n_descsz);
            file->build_id_size = note.n_descsz;
        }
    }
}

static int read_elf(struct symbol_file *file, GMappedFile *mapped)
{
    elf_version(EV_CURRENT);

    g_autoptr(Elf) elf =
        elf_memory(g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped));
    const Elf64_Ehdr *header = elf64_getehdr(elf);
    bool has_symbols = false;
    GElf_Shdr about;
    GElf_Phdr segment;

    if (!header || header->e_machine != EM_X86_64)
        return fail("it is not an x86-64 ELF file");
    if (header->e_shnum && !elf_nextscn(elf, NULL))
        return fail("it is cut short");
    for (Elf_Scn *section = NULL; gelf_getshdr(section = elf_nextscn(elf, section), &about);) {
        has_symbols |= about.sh_type == SHT_SYMTAB;
        if (about.sh_type == SHT_NOTE && !file->build_id_size)
            find_build_id(file, elf_getdata(section, NULL));
    }
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        struct segment code = {segment.p_vaddr, segment.p_memsz, segment.p_offset};

        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            g_array_append_val(file->code, code);
    }
    if (!has_symbols)
        return fail("it is stripped");
    return file->code->len ? 0 : fail("it has no code to load");
}

static void move_code(struct symbol_file *file, uint64_t start)
{
    uint64_t shift = start - g_array_index(file->code, struct segment, 0).address;

    array_foreach (struct segment, code, file->code)
        code->address += shift;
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
        bool is_xen = !strcmp(file->owner, XEN_OWNER);

        if (domain ? !is_xen && domain_matches(domain, file->owner) : is_xen)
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
    array_foreach (const struct segment, code, file->code) {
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
                   "the wrong file. If KASLR moved the kernel, add @ADDRESS to the file's name, "
                   "with the address of _text in the guest's /proc/kallsyms",
                   file->owner, file->path);
    }
}
