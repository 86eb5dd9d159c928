/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Boot entries on a made-up root: they inherit the boot line, and the default never changes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "commands/ab/guests.h"
#include "commands/ab/service.h"
#include "commands/doctor/checks.h"
#include "grub/grub.h"
#include "support/scratch.h"

#define CUSTOM "boot/grub/custom.cfg"
#define ENVIRONMENT "boot/grub/grubenv"
#define XEN_TITLE "Debian, with Xen hypervisor"

/* Shaped like grub-mkconfig's. The first Xen has a /boot of its own; the second is on btrfs. */
static const char config[] =
    "if [ \"${next_entry}\" ] ; then\n"
    "   set default=\"${next_entry}\"\n"
    "   set next_entry=\n"
    "   save_env next_entry\n"
    "else\n"
    "   set default=\"%s\"\n"
    "fi\n"
    "function gfxmode {\n"
    "\tset gfxpayload=\"${1}\"\n"
    "}\n"
    "menuentry 'Debian' --class os $menuentry_id_option 'gnulinux-simple' {\n"
    "\tlinux\t/vmlinuz-6.1 root=UUID=1 ro\n"
    "}\n"
    "menuentry '" XEN_TITLE "' --unrestricted $menuentry_id_option 'xen-gnulinux-simple' {\n"
    "\tsavedefault\n"
    "\tsearch --no-floppy --fs-uuid --set=root 2\n"
    "\techo\t'Loading Xen 4.17-amd64 ...'\n"
    "\tmultiboot2\t/xen-4.17-amd64.gz placeholder noreboot dom0_mem=4G  ${xen_rm_opts}\n"
    "\tmodule2\t/vmlinuz-6.1 placeholder root=UUID=1 ro\n"
    "\tmodule2\t--nounzip   /initrd.img-6.1\n"
    "}\n"
    "submenu 'Advanced' $menuentry_id_option 'advanced' {\n"
    "\tsubmenu 'Xen > 4' $menuentry_id_option 'xen-hypervisor' {\n"
    "\t\tmenuentry 'Memory test' {\n"
    "\t\t\tmultiboot /memtest.bin\n"
    "\t\t}\n"
    "\t\tmenuentry 'Ann'\\''s Xen' $menuentry_id_option 'old' {\n"
    "\t\t\tmultiboot\t/@/boot/xen-old.gz placeholder reboot=no smt=0 -- quiet\n"
    "\t\t\tmodule\t/@/boot/vmlinuz-5.10 placeholder\n"
    "\t\t}\n"
    "\t}\n"
    "}\n"
    "if [ -f  ${config_directory}/custom.cfg ]; then\n"
    "  source ${config_directory}/custom.cfg\n"
    "elif [ -z \"${config_directory}\" -a -f  $prefix/custom.cfg ]; then\n"
    "  source $prefix/custom.cfg\n"
    "fi\n";

static void set_default(const char *choice)
{
    scratch_write("boot/grub/grub.cfg", config, choice);
}

static int make_root(void **state)
{
    if (scratch_enter(state))
        return -1;
    set_default(XEN_TITLE);
    scratch_write("usr/lib/xen-4.17/bin/xl", "xl");
    scratch_write("mine/xen.gz", "image");
    scratch_write("mine/build-id", "0123456789abcdef\n");
    scratch_write("mine/config", "#\n# Xen/x86 4.17.7 Configuration\n");
    scratch_write("--target=abstraction", "\n");
    scratch_write("--target=fs", "ext2\n");
    scratch_write("bin/grub-probe", "#!/bin/sh\nexec /bin/cat -- \"$1\"\n");
    scratch_write("bin/grub-editenv", "#!/bin/sh\n[ $2 = set ] && echo $3 >$1 || : >$1\n");
    return !g_setenv("PATH", "bin", true);
}

static int add(const char *name, const char *xen_args)
{
    struct grub *grub = grub_open(".");
    struct xen_build build;
    int status = xen_build_read("mine", &build) ?: grub_add(grub, name, &build, xen_args);

    grub_close(grub);
    return status;
}

static int apply(int (*action)(struct grub *, const char *), const char *name)
{
    struct grub *grub = grub_open(".");
    int status = action(grub, name);

    grub_close(grub);
    return status;
}

static const char *status_of(const char *key)
{
    struct grub *grub = grub_open(".");
    json_auto_t *status = grub_status(grub);

    grub_close(grub);
    return g_intern_string(json_string_value(json_object_get(status, key)) ?: "null");
}

static void assert_refused(int status, const char *reason)
{
    assert_int_equal(status, -1);
    assert_contains(failure_message(), reason);
}

static void an_entry_is_the_hosts_with_another_xen(void **state G_GNUC_UNUSED)
{
    assert_int_equal(add("mine", " sched=credit  a;b$c "), 0);
    assert_contains(
        scratch_read(CUSTOM),
        " --unrestricted --id xcmiss-mine {\n\techo 'Loading the Xen build mine ...'\n"
        "\tsearch --no-floppy --fs-uuid --set=root 2\n"
        "\tmultiboot2 /xcmiss/mine/xen.gz placeholder dom0_mem=4G ${xen_rm_opts} 'sched=credit' "
        "'a;b$c'\n"
        "\tmodule2\t/vmlinuz-6.1 placeholder root=UUID=1 ro xcmiss.entry=mine\n"
        "\tmodule2\t--nounzip   /initrd.img-6.1\n\tboot\n");
    assert_string_equal(scratch_read("boot/xcmiss/mine/xen.gz"), "image");
    assert_false(scratch_has(ENVIRONMENT));

    /* The host's entry has changed since. */
    set_default("advanced>0>1");
    assert_int_equal(apply(grub_once, "mine"), 0);
    assert_contains(scratch_read(CUSTOM), "multiboot /@/boot/xcmiss/mine/xen.gz placeholder smt=0 "
                                          "'sched=credit' 'a;b$c' -- quiet\n");
    assert_string_equal(status_of("next"), "xcmiss-mine");
}

static void the_default_is_found_as_grub_finds_it(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][3] = {
        {"0", "Debian", XEN_TITLE},
        {"1", XEN_TITLE, XEN_TITLE},
        {"gone", "Debian", XEN_TITLE},
        {"2", "Memory test", XEN_TITLE},
        {"Advanced>Xen >> 4>Ann's Xen", "Ann's Xen", "Ann's Xen"},
        {"${saved_entry}", "Ann's Xen", "Ann's Xen"},
    };

    scratch_write(ENVIRONMENT, "# GRUB\nsaved_entry=advanced>xen-hypervisor>old\nnext_entry=\n###");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        set_default(cases[i][0]);
        assert_int_equal(add("mine", ""), 0);
        assert_string_equal(status_of("default"), cases[i][1]);
        assert_string_equal(status_of("inherits"), cases[i][2]);
    }
    assert_string_equal(status_of("next"), "null");
}

static void nothing_that_would_move_the_default_is_done(void **state G_GNUC_UNUSED)
{
    set_default("3");
    assert_refused(add("mine", ""), "would change GRUB's default entry from 'Debian'");
    assert_false(scratch_has(CUSTOM));
    assert_false(scratch_has("boot/xcmiss"));

    set_default("0");
    assert_int_equal(add("mine", ""), 0);
    scratch_write(CUSTOM, "%smenuentry 'Later' { true; }\n", scratch_read(CUSTOM));
    set_default("4");
    assert_refused(apply(grub_remove, "mine"), "from 'Later'");
    assert_true(scratch_has("boot/xcmiss/mine/xen.gz"));
}

static void removing_leaves_what_was_there(void **state G_GNUC_UNUSED)
{
    const char *own = "menuentry 'Rescue' {\n\tlinux /rescue\n}\n";
    struct stat status;

    scratch_write(CUSTOM, "%s", own);
    chmod(CUSTOM, 0600);
    assert_int_equal(add("one", "") || add("two", "") || apply(grub_once, "two"), 0);
    assert_int_equal(apply(grub_remove, "one"), 0);
    assert_string_equal(status_of("next"), "xcmiss-two");
    assert_int_equal(apply(grub_remove, "two"), 0);
    assert_string_equal(status_of("next"), "null");
    assert_string_equal(scratch_read(CUSTOM), own);
    assert_int_equal(stat(CUSTOM, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_false(scratch_has("boot/xcmiss"));
    assert_refused(apply(grub_remove, "../grub"), "there is no build");
}

static void one_shot_is_refused_where_grub_cannot_clear_it(void **state G_GNUC_UNUSED)
{
    assert_int_equal(add("mine", ""), 0);
    scratch_write("--target=abstraction", "lvm\n");
    assert_refused(apply(grub_once, "mine"), "is on lvm");
    scratch_write("--target=abstraction", "diskfilter\nmdraid1x\n");
    assert_refused(apply(grub_once, "mine"), "is on diskfilter mdraid1x");
    scratch_write("--target=abstraction", "\n");
    scratch_write("--target=fs", "btrfs\n");
    assert_refused(apply(grub_once, "mine"), "is on btrfs");
    unlink("--target=fs");
    assert_refused(apply(grub_once, "mine"), "grub-probe failed");
    assert_false(scratch_has(ENVIRONMENT));
}

static void bad_requests_change_nothing(void **state G_GNUC_UNUSED)
{
    assert_refused(add("../xen", ""), "cannot name");
    assert_refused(add("mine\n", ""), "cannot name");
    assert_refused(add("mine", "a' ; halt"), "not a valid Xen boot option");
    assert_refused(add("mine", "reboot=no"), "could not fall back");
    scratch_write(CUSTOM, "### END xcmiss ###\n");
    assert_refused(add("mine", ""), "lacks its BEGIN or END line");
    scratch_write("mine/config", "# Xen/x86 4.20.1 Configuration\n");
    assert_refused(add("mine", ""), "xen-utils-4.20");
    scratch_write("boot/grub/grub.cfg", "menuentry x {\nmultiboot /xen.gz\n}\n");
    assert_refused(add("mine", ""), "does not read custom.cfg");
    scratch_write("boot/grub/grub.cfg", "}\nmenuentry x {\n");
    assert_refused(add("mine", ""), "no entry that boots Xen");
    assert_false(scratch_has("boot/xcmiss"));
}

static void the_service_comes_and_goes(void **state G_GNUC_UNUSED)
{
    json_auto_t *job = json_pack("{s:s}", "output", "/root/50% \"done\"");
    json_auto_t *stored = NULL;

    assert_int_equal(service_install(".", "/opt/my tools/xcmiss", job), 0);
    assert_true(scratch_has("etc/systemd/system/multi-user.target.wants/" SERVICE_NAME));
    stored = service_job(".");
    assert_true(json_equal(stored, job));
    assert_int_equal(service_remove("."), 0);
    assert_false(scratch_has("etc/systemd/system/" SERVICE_NAME));
    assert_false(scratch_has("var/lib/xcmiss"));
}

static void guests_that_start_with_the_host_must_be_named(void **state G_GNUC_UNUSED)
{
    scratch_write("x.ini", "[experiment]\nduration = 1s\nguests = web\n[variant a]");
    scratch_write("etc/default/xendomains", "XENDOMAINS_RESTORE=true\nXENDOMAINS_SAVE=/saved\n");
    scratch_write("etc/xen/auto/1.cfg", "# name = 'old'\nname='web'\nvif = ['vifname=x']");
    scratch_write("bin/systemctl", "#!/bin/sh\ncat enabled");
    scratch_write("enabled", "enabled\n");
    g_setenv("PATH", "bin:/usr/bin", true);

    g_autoptr(Experiment) experiment = experiment_read("x.ini", true);

    assert_int_equal(guests_check_autostart(experiment, "."), 0);
    scratch_write("etc/xen/auto/2.cfg", "memory = 64; name = \"mail server\" # ours\r\n");
    scratch_write("saved/dns", "image");
    assert_refused(guests_check_autostart(experiment, "."), "does not name: 'dns', 'mail server'.");
    scratch_write("enabled", "disabled\n");
    assert_int_equal(guests_check_autostart(experiment, "."), 0);
}

static void a_build_that_is_the_default_follows_the_hosts_kernel(void **state G_GNUC_UNUSED)
{
    assert_int_equal(add("mine", ""), 0);
    set_default("xcmiss-mine");

    g_autoptr(GString) upgraded = g_string_new(scratch_read("boot/grub/grub.cfg"));

    g_string_replace(upgraded, "-6.1", "-6.2", 0);
    scratch_write("boot/grub/grub.cfg", "%s", upgraded->str);

    g_autoptr(Grub) grub = grub_open(".");

    assert_int_equal(grub_refresh(grub), 0);
    assert_contains(scratch_read(CUSTOM), "/vmlinuz-6.2 ");
    assert_null(strstr(scratch_read(CUSTOM), "6.1"));
}

#define on_root(test) cmocka_unit_test_setup_teardown(test, make_root, scratch_leave)

/* What boot status says that the build is older than. doctor must agree. */
static const char *older_than(const char *base)
{
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(struct check_result));

    scratch_write("mine/origin", "Release: 4.17\nBase: %s\n", base);
    assert_int_equal(add("mine", ""), 0);
    check_builds(findings, ".");

    g_autoptr(Grub) grub = grub_open(".");
    json_auto_t *status = grub_status(grub);
    const json_t *build = json_array_get(json_object_get(status, "builds"), 0);
    const char *newer = json_string_value(json_object_get(build, "older_than"));

    assert_int_equal(findings_count(findings, VERDICT_WARNING), newer != NULL);
    return g_intern_string(newer ?: "none");
}

static void a_build_older_than_the_hosts_xen_is_shown(void **state G_GNUC_UNUSED)
{
    g_setenv("PATH", "bin:/usr/bin", true);
    assert_string_equal(older_than("Debian's xen (4.17.5+23-1)"), "none");
    scratch_write("var/lib/dpkg/status",
                  "Package: xen-hypervisor-4.17-amd64\nStatus: install ok installed\nSource: xen\n"
                  "Architecture: amd64\nVersion: 4.17.5+72-1\nMaintainer: m\nDescription: d\n");
    assert_string_equal(older_than("Debian's xen (4.17.5+9-1)"), "4.17.5+72-1");
    assert_string_equal(older_than("Debian's xen (4.17.5+72-1)"), "none");
    assert_string_equal(older_than("Debian's xen (4.17.10-1)"), "none");
    assert_string_equal(older_than("Xen 4.17.3 at 0123abc"), "4.17.5+72-1");
    assert_string_equal(older_than("Xen 4.17.6-pre"), "none");
    assert_int_equal(apply(grub_remove, "mine"), 0);
    assert_false(scratch_has("boot/xcmiss"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_root(an_entry_is_the_hosts_with_another_xen),
        on_root(the_default_is_found_as_grub_finds_it),
        on_root(nothing_that_would_move_the_default_is_done),
        on_root(removing_leaves_what_was_there),
        on_root(one_shot_is_refused_where_grub_cannot_clear_it),
        on_root(bad_requests_change_nothing),
        on_root(guests_that_start_with_the_host_must_be_named),
        on_root(a_build_that_is_the_default_follows_the_hosts_kernel),
        on_root(the_service_comes_and_goes),
        on_root(a_build_older_than_the_hosts_xen_is_shown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
