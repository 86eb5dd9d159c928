# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian's source and binary packages, fetched through a private apt state so that the machine's
# own set-up stays untouched. Source common.sh first.

# debian_suite XEN_RELEASE: the Debian release that ships that Xen.
debian_suite() {
    case $1 in
    4.17) echo bookworm ;;
    4.20) echo trixie ;;
    *) usage_error "no patches for Xen '$1': use 4.17 or 4.20" ;;
    esac
}

# configured_mirror LABEL SUITE_SUFFIX: the first of apt's sources that is such an archive, but not
# the installer's disc. Only apt's lists tell a label, and container images delete them: the suite's
# name serves then.
# shellcheck disable=SC2016 # apt expands the field
configured_mirror() {
    local codename
    codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    {
        apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1"
        apt-get indextargets --format '$(REPO_URI)' --no-release-info "Release: $codename$2" \
            'Component: main'
    } | awk '!/^cdrom:/ && !found++'
}

# debian_sources SUITE: sources.list lines for SUITE, on this machine's mirrors.
debian_sources() {
    local main=${XCMISS_MIRROR:-$(configured_mirror Debian '')}
    local security=${XCMISS_SECURITY_MIRROR:-$(configured_mirror Debian-Security -security)}
    local key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]' kind
    [[ $main ]] || die "apt knows no Debian mirror: add one to its sources, or set XCMISS_MIRROR"
    for kind in deb deb-src; do
        echo "$kind $key $main $1 main"
        [[ -z $security ]] || echo "$kind $key $security $1-security main"
    done
}

apt_with_state() {
    local state=$1 tool=$2
    shift 2
    "$tool" -oDir::Etc::SourceList="$state/sources.list" -oDir::Etc::SourceParts=/dev/null \
        -oDir::State::Lists="$state/lists" -oDir::State::status="$state/status" \
        -oDir::Cache="$state/cache" -oAPT::Sandbox::User="$(id -un)" -oAcquire::Retries=3 \
        -oAcquire::Languages=none -oAcquire::GzipIndexes=false "$@"
}

fetch_package_lists() {
    mkdir -p "$2/lists/partial" "$2/cache/archives/partial"
    touch "$2/status"
    debian_sources "$1" >"$2/sources.list"
    apt_with_state "$2" apt-get update --error-on=any
}

# debian_apt SUITE apt-get|apt-cache ARGUMENT...: runs the tool as on an empty SUITE system.
# Mirrors drop superseded packages, so the lists last for a day.
debian_apt() {
    local suite=$1 state
    shift
    state=$(cached "apt-$suite" "$(date +%F)" "Reading Debian's $suite package lists" \
        fetch_package_lists "$suite")
    apt_with_state "$state" "$@"
}

unpack_source() {
    cd "$3" || return
    debian_apt "$1" apt-get source --download-only --only-source "$2"
    dpkg-source --no-check -x ./*.dsc tree
    rm -f ./*.dsc ./*.tar.*
}

# debian_source SUITE PACKAGE: prints the folder of the unpacked source. Do not write to it.
debian_source() {
    local dir
    dir=$(cached "source-$2" "$1" "Fetching the source of $2 from Debian $1" unpack_source "$1" "$2")
    printf '%s\n' "$dir/tree"
}

# debian_extract SUITE DIR PACKAGE...: unpacks binary packages into DIR, installing nothing.
debian_extract() {
    local suite=$1 dir=$2 debs deb
    shift 2
    debs=$(mktemp -d)
    (cd "$debs" && debian_apt "$suite" apt-get download "$@")
    for deb in "$debs"/*.deb; do
        dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$dir"
    done
    rm -r "$debs"
}
