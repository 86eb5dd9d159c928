# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The Debian files that the lab's dom0 is made of, and is compiled against.
# Source tools/lib/common.sh and debian.sh first.

LAB=$ROOT/tools/lab
LIBDIR=usr/lib/x86_64-linux-gnu

# In load order. Those that a kernel has built in are skipped.
KERNEL_MODULES=(virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci
    virtio_console virtio_blk xen-privcmd xenfs xen-evtchn xen-gntdev msr)

# list_words FILE: the words of a list, without its comments.
list_words() { sed 's/#.*//' "$1" | tr -s ' ' '\n' | sed '/^$/d'; }

# with_dependencies SUITE PACKAGE...: the packages that apt would install on an empty system.
with_dependencies() {
    debian_apt "$1" apt-get --simulate --no-install-recommends install "${@:2}" |
        awk '$1 == "Inst" { print $2 }'
}

# new_root DIR: an empty root with a merged /usr.
new_root() {
    local dir
    for dir in bin sbin lib lib64; do
        mkdir -p "$1/usr/$dir"
        ln -s "usr/$dir" "$1/$dir"
    done
}

# extract_root SUITE DIR PACKAGE...: a root that holds the packages and what they depend on.
extract_root() {
    local names packages
    names=$(with_dependencies "$1" "${@:3}")
    mapfile -t packages <<<"$names"
    new_root "$2"
    debian_extract "$1" "$2" "${packages[@]}"
    rm -rf "$2"/usr/share/{doc,man,info,locale}
}

fill_debian_tree() {
    local release=$1 tree=${*: -1} packages=("${@:2:$#-2}") suite link
    suite=$(debian_suite "$release")
    extract_root "$suite" "$tree" "${packages[@]}"
    # Their dependencies (Python, udev) serve programs that dom0 leaves out.
    debian_extract "$suite" "$tree" "xen-utils-$release" xen-utils-common
    # The linker would follow an absolute link to this machine's own library.
    find "$tree/usr/lib64" "$tree/$LIBDIR" -lname '/*' | while read -r link; do
        ln -sfnr "$tree$(readlink "$link")" "$link"
    done
}

# debian_tree XEN_RELEASE: prints a folder with dom0's programs, and the libraries and headers that
# xcmiss is built with.
debian_tree() {
    local packages
    mapfile -t packages < <(list_words "$LAB/dom0-packages"
        list_words "$ROOT/tools/packages/build" | grep '^lib')
    cached "lab-debian-$1" "$(content_key "${packages[@]}")" \
        "Fetching Debian's programs for a Xen $1 dom0" fill_debian_tree "$1" "${packages[@]}"
}

# unpack_kernel BZIMAGE: the ELF inside, found through the x86 boot protocol's header. Unpacking it
# on the emulated CPU would take longer than the rest of the boot.
unpack_kernel() {
    local sectors offset length unpack=xzcat
    read -r sectors < <(od -An -tu1 -j $((0x1f1)) -N1 "$1")
    read -r offset length < <(od -An -tu4 -j $((0x248)) -N8 "$1")
    ! grep -q ^CONFIG_KERNEL_ZSTD=y "${1/vmlinuz/config}" || unpack=zstdcat
    # The payload's last four bytes are its unpacked size.
    dd if="$1" iflag=skip_bytes,count_bytes bs=1M status=none \
        skip=$(((sectors + 1) * 512 + offset)) count=$((length - 4)) | "$unpack"
}

fill_kernel() {
    local package module file
    cd "$2" || return
    package=$(debian_apt "$1" apt-cache depends linux-image-amd64 |
        awk '$1 == "Depends:" { print $2 }')
    new_root package
    debian_extract "$1" "$PWD/package" "$package"
    unpack_kernel package/boot/vmlinuz-* >vmlinux
    # It doubles as a disk, from which dom0 reads the kernel of Linux guests.
    truncate -s %4096 vmlinux
    mkdir modules
    for module in "${KERNEL_MODULES[@]}"; do
        file=$(find package/usr/lib/modules -name "$module.ko*")
        [[ $file ]] || continue
        xzcat -f "$file" >"modules/$module.ko"
        # This drops the signature and type information, which are slow to check.
        objcopy --strip-debug --remove-section=.BTF "modules/$module.ko"
        echo "$module" >>modules/order
    done
    rm -r package
}

# dom0_kernel XEN_RELEASE: prints a folder with vmlinux and modules/.
dom0_kernel() {
    local suite
    suite=$(debian_suite "$1")
    cached "lab-kernel-$suite" "$(content_key "${KERNEL_MODULES[@]}")" \
        "Fetching the Linux kernel of Debian $suite" fill_kernel "$suite"
}

# make_for_dom0 XEN_RELEASE ARGUMENT...: runs the project's make against that release's libraries.
make_for_dom0() {
    local tree
    tree=$(debian_tree "$1")
    # gcc and ld read a path's leading "=" as the sysroot, which keeps its spaces away from make.
    MAKEFLAGS='' PKG_CONFIG_SYSROOT_DIR='=' \
        PKG_CONFIG_LIBDIR="$tree/$LIBDIR/pkgconfig:$tree/usr/share/pkgconfig" \
        make -s -C "$ROOT" BUILD="build/dom0-$1" CC="gcc --sysroot=${tree@Q}" "${@:2}"
}
