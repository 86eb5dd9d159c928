# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian's source and binary packages, fetched through a private apt state so that the machine's
# own set-up stays untouched. Source common.sh first.
# shellcheck disable=SC2016 # apt expands the fields in its formats

debian_releases() { awk '!/^#/ { print $1 }' "$ROOT/tools/lib/releases"; }

debian_ships() { debian_releases | grep -xF -- "$1" >/dev/null; }

# debian_suite XEN_RELEASE: the Debian release that ships that Xen.
debian_suite() {
    awk -v release="$1" '$1 "" == release { print $2 }' "$ROOT/tools/lib/releases" | grep . ||
        usage_error "Debian ships no Xen '$1', only $(debian_releases | xargs | sed 's/ / and /')"
}

os_release() { sed -n "s/^$1=//p" /etc/os-release | tr -d '"'; }

# configured_mirror ORIGIN LABEL SUITE: the first of apt's sources that is such an archive, but not
# the installer's disc. Only apt's lists tell a label, and container images delete them: the suite's
# name serves then.
configured_mirror() {
    {
        apt-get indextargets --format '$(REPO_URI)' "Origin: $1" "Label: $2"
        apt-get indextargets --format '$(REPO_URI)' --no-release-info "Release: $3" 'Component: main'
    } | awk '!/^cdrom:/ && !found++'
}

# ubuntu_sources SUITE KIND
ubuntu_sources() {
    local mirror pocket key='[signed-by=/usr/share/keyrings/ubuntu-archive-keyring.gpg]'
    mirror=$(configured_mirror Ubuntu Ubuntu "$1")
    [[ $mirror ]] || die "apt knows no Ubuntu mirror: add one to its sources"
    for pocket in '' -updates -security; do echo "$2 $key $mirror $1$pocket main universe"; done
}

# debian_sources SUITE [deb|deb-src]: sources.list lines for SUITE, on this machine's mirrors.
debian_sources() {
    local kind=${2:-deb} key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
    local ubuntu own main security
    ubuntu=$(os_release UBUNTU_CODENAME)
    if [[ $1 == "$ubuntu" ]]; then
        ubuntu_sources "$1" "$kind"
        return
    fi
    # No suite of Ubuntu's may pass for Debian's.
    [[ $ubuntu ]] && own=none || own=$(os_release VERSION_CODENAME)
    main=${XCMISS_MIRROR:-$(configured_mirror Debian Debian "$own")}
    security=${XCMISS_SECURITY_MIRROR:-$(configured_mirror Debian Debian-Security "$own-security")}
    [[ $main ]] || die "apt knows no Debian mirror: set XCMISS_MIRROR and XCMISS_SECURITY_MIRROR"
    echo "$kind $key $main $1 main"
    [[ -z $security ]] || echo "$kind $key $security $1-security main"
}

apt_with_state() {
    local state=$1 tool=$2
    shift 2
    "$tool" -oDir::Etc::SourceList="$state/sources.list" -oDir::Etc::SourceParts=/dev/null \
        -oDir::State::Lists="$state/lists" -oDir::State::status="$state/status" \
        -oDir::Cache="$state/cache" -oAPT::Sandbox::User="$(id -un)" -oAcquire::Retries=3 \
        -oAcquire::Languages=none -oAcquire::GzipIndexes=false "$@"
}

# fetch_lists KIND SUITE STATE [APT OPTION...]
fetch_lists() {
    mkdir -p "$3/lists/partial" "$3/cache/archives/partial"
    touch "$3/status"
    debian_sources "$2" "$1" >"$3/sources.list"
    apt_with_state "$3" apt-get update --error-on=any "${@:4}"
}

# debian_apt SUITE apt-get|apt-cache ARGUMENT...: runs the tool as on an empty SUITE system.
# Mirrors drop superseded packages, so the lists last for a day.
debian_apt() {
    local suite=$1 state
    shift
    state=$(cached "apt-$suite" "$(date +%F)" "Reading Debian's $suite package lists" \
        fetch_lists deb "$suite")
    apt_with_state "$state" "$@"
}

# source_apt SUITE apt-get|apt-cache ARGUMENT...: runs the tool on the source lists of this moment.
source_apt() (
    local suite=$1 state=$CACHE/apt-sources-$1
    mkdir -p "$CACHE"
    exec 9>"$state.lock"
    flock 9
    fetch_lists deb-src "$suite" "$state" -qq -oAcquire::http::Timeout=20 -oAcquire::Retries=1 >&2 || exit
    apt_with_state "$state" "${@:2}"
)

# unpack_source SUITE PACKAGE DIR
unpack_source() {
    cd "$3" || return
    source_apt "$1" apt-get source --download-only --only-source "$2"
    dpkg-source --no-check -x ./*.dsc tree
    rm -f ./*.dsc ./*.tar.*
}

# source_version TREE: the version of the package that TREE was unpacked from.
source_version() { sed -n '1s/^[^ ]* (\([^)]*\)).*/\1/p; q' "$1/debian/changelog"; }

# debian_source SUITE PACKAGE: prints the folder of the unpacked source, as it was last fetched.
# Do not write to it.
debian_source() {
    local key=$1 dir
    [[ ! -L $CACHE/source-$2-$1.newest ]] || key=$(readlink "$CACHE/source-$2-$1.newest")
    dir=$(cached "source-$2" "${key#"source-$2-"}" "Fetching the source of $2 from $1" unpack_source "$1" "$2")
    printf '%s\n' "$dir/tree"
}

# update_source SUITE PACKAGE: makes debian_source give the archive's newest version, if the archive
# can be reached. Older versions stay, as a build may be reading one.
update_source() {
    local source had newest version listed
    source=$(debian_source "$1" "$2")
    had=$(source_version "$source")
    if ! listed=$(source_apt "$1" apt-cache showsrc --only-source "$2" 2>/dev/null); then
        say "Warning: the archive cannot be reached, so $2 $had, fetched on $(date -r "$source/.." +%F)," \
            "may lack security fixes."
        return
    fi
    grep -q -- "$1-security" "$CACHE/apt-sources-$1/sources.list" ||
        say "Warning: apt knows no mirror of the security updates: set XCMISS_SECURITY_MIRROR."
    newest=$had
    while read -r version; do
        if dpkg --compare-versions "$version" gt "$newest"; then newest=$version; fi
    done < <(sed -n 's/^Version: //p' <<<"$listed")
    [[ $newest != "$had" ]] || return 0
    source=$(cached "source-$2" "$1-${newest//[^[:alnum:].-]/_}" "Fetching $2 $newest, which replaces $had" \
        unpack_source "$1" "$2=$newest")
    ln -sfn "${source##*/}" "$CACHE/source-$2-$1.newest"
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
