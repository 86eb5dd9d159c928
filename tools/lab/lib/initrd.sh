# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# dom0's root, as cpio layers. Linux unpacks them in turn, so a later one wins.
# Source debian-tree.sh and qemu/machine.sh first.

# pack_layer DIR: the folder as a cpio archive, owned by root. The same files give the same bytes,
# whenever and wherever they were made.
pack_layer() (
    cd "$1" || exit
    find . -exec touch --no-dereference --date="@$MACHINE_EPOCH" {} +
    find . -mindepth 1 -print0 | sort -z | cpio -0 -o -H newc -R 0:0 --reproducible --quiet
)

# copy_with_libraries ROOT PATH...: copies from the Debian tree, which is the current folder.
copy_with_libraries() {
    local root=$1 loader=$LIBDIR/ld-linux-x86-64.so.2 file libraries
    shift
    cp -rL --parents "$@" "$root"
    cp "$loader" "$root/usr/lib64"
    for file; do
        readelf -d "$file" 2>/dev/null | grep NEEDED >/dev/null || continue
        "$loader" --inhibit-cache --library-path "$LIBDIR" --list "./$file"
    done >"$root/needed"
    ! grep '\.so[.0-9]* => /' "$root/needed" || die "these libraries are missing from dom0-packages"
    mapfile -t libraries < <(awk '$1 ~ /^lib/ { print $3 }' "$root/needed" | sort -u)
    rm "$root/needed"
    cp -L --parents "${libraries[@]}" "$root"
}

# busybox_root DIR: the smallest root that runs a shell script or a plain C program.
busybox_root() {
    local applet
    new_root "$1"
    mkdir "$1"/{dev,proc,sys,in}
    mkdir -m 1777 "$1/tmp"
    copy_with_libraries "$1" usr/bin/busybox "$LIBDIR"/{libm.so.6,libgcc_s.so.1}
    for applet in $("$1/usr/lib64/ld-linux-x86-64.so.2" --library-path "$LIBDIR" \
        usr/bin/busybox --list | grep -vx busybox); do
        ln -s busybox "$1/usr/bin/$applet"
    done
}

fill_base_layer() {
    local tree=$1 kernel=$2 layer=$3 root=$3/root files program
    cd "$tree" || return
    busybox_root "$layer/guest"
    install "$LAB/guests/linux-init" "$layer/guest/init"

    busybox_root "$root"
    mkdir -p "$root"/{etc/xen,root,home/user,run/{xen,xenstored},var/{lib/xen,log/xen/console}} \
        "$root/usr/lib/lab"
    ln -s ../run "$root/var/run"
    touch "$root/etc/xen/xl.conf"
    # shellcheck disable=SC2207 # the list holds patterns
    files=($(list_words "$LAB/dom0-files"))
    copy_with_libraries "$root" "${files[@]}"
    for program in usr/lib/xen-4.*/bin/*; do
        [[ ! -e $root/$program ]] || ln -s "/$program" "$root/usr/sbin"
    done
    cp -r "$kernel/modules" "$root/usr/lib/lab"
    pack_layer "$layer/guest" >"$root/usr/lib/lab/linux.cpio"
    pack_layer "$root" >"$layer/layer.cpio"
    rm -r "$root" "$layer/guest"
}

# base_layer XEN_RELEASE: prints the folder of Debian's part.
base_layer() {
    local tree kernel
    tree=$(debian_tree "$1")
    kernel=$(dom0_kernel "$1")
    cached "lab-base-$1" "$(content_key "${tree##*/}" "${kernel##*/}" "$LAB/dom0-files" \
        "$LAB/guests/linux-init" "$LAB/lib/initrd.sh")" \
        "Assembling dom0's root" fill_base_layer "$tree" "$kernel"
}

fill_lab_layer() {
    cd "$1" || return
    cp -r "$LAB/dom0" root
    cp -r "$LAB/guests" guests
    MAKEFLAGS='' make -C guests
    mkdir -p root/usr/lib/lab
    mv guests/images root/usr/lib/lab/guests
    gcc -O2 -static -s -o root/usr/bin/lab-model "$LAB/qemu/lab-model.c"
    chmod -R a+rX root
    pack_layer root >layer.cpio
}

# lab_layer: prints the folder of the lab's own part: init, the guests and lab-model.
lab_layer() {
    cached lab-own "$(content_key "$LAB/dom0" "$LAB/guests" "$LAB/lib/initrd.sh" \
        "$LAB"/qemu/{lab-model.c,model/request.h})" "Building the lab's guests" fill_lab_layer
}

fill_package_layer() {
    local layer=${*: -1}
    extract_root "$1" "$layer/root" "${@:2:$#-2}"
    # The base layer has these, and no package may turn one of its links into a folder.
    rm -rf "$layer/root"/{"$LIBDIR/gconv",var/run}
    pack_layer "$layer/root" >"$layer/layer.cpio"
    rm -rf "$layer/root"
}

# package_layer XEN_RELEASE PACKAGE...: prints the folder of a layer with further Debian packages.
package_layer() {
    local suite packages
    suite=$(debian_suite "$1")
    mapfile -t packages < <(printf '%s\n' "${@:2}" | sed 's/^perf$/linux-perf/' | sort -u)
    cached "lab-with-$suite" "$(content_key "${packages[@]}")" "Fetching ${packages[*]} for dom0" \
        fill_package_layer "$suite" "${packages[@]}"
}
