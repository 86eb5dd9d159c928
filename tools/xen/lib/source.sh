# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Finding the Xen source to build: the distribution's, or a user's tree. Source debian.sh first.

# make leaves a ~ in its variables as it is.
expand_home() { printf '%s\n' "${1/#\~\//$HOME/}"; }

# tree_release TREE: such as 4.17.
tree_release() { awk '/^export XEN_(SUB)?VERSION[ \t]/ { print $NF + 0 }' "$1/xen/Makefile" | paste -sd.; }

# own_source_root DIR: the top of the Xen tree that the user means by DIR.
own_source_root() {
    local source
    source=$(realpath -e -- "$1") || die "there is no folder '$1'"
    [[ -f $source/xen/Makefile || ${source##*/} != xen ]] || source=${source%/*}
    [[ -f $source/xen/Makefile && -f $source/Config.mk ]] ||
        die "'$1' is no Xen source tree: it lacks xen/Makefile or Config.mk"
    printf '%s\n' "$source"
}

# On Ubuntu the source is Ubuntu's own, unless the user has named a mirror of Debian.
ubuntu_suite() { [[ ${XCMISS_MIRROR-} ]] || os_release UBUNTU_CODENAME; }

# stock_suite RELEASE
stock_suite() {
    ubuntu_suite | grep . && return
    (debian_suite "$1") 2>/dev/null ||
        usage_error "Debian ships no Xen '$1': name a tree of it with XEN_SRC," \
            "or choose from $(debian_releases | xargs) with XEN_RELEASE"
}

# stock_source RELEASE: prints the folder of the distribution's source of that Xen.
stock_source() {
    local suite source found
    suite=$(stock_suite "$1") || exit
    source=$(debian_source "$suite" xen)
    found=$(tree_release "$source")
    [[ $found == "$1" ]] || die "$suite ships Xen $found: name a tree of $1 with XEN_SRC"
    printf '%s\n' "$source"
}

update_stock_source() {
    local suite
    suite=$(stock_suite "$1") || exit
    update_source "$suite" xen
}

# The release that this machine's Xen tools need. With none installed, that of its distribution.
host_release() {
    local suite source
    dpkg-query -Wf '${db:Status-Status} ${Package}\n' |
        sed -n 's/^installed xen-utils-\([0-9.]*\)$/\1/p' | sort -V | tail -n 1 | grep . && return
    suite=$(ubuntu_suite)
    if [[ $suite ]]; then
        need_packages xen
        source=$(debian_source "$suite" xen)
        tree_release "$source"
    else
        awk -v suite="$(os_release VERSION_CODENAME)" \
            '!/^#/ && !found { release = $1; found = $2 == suite } END { print release }' "$ROOT/tools/lib/releases"
    fi
}
