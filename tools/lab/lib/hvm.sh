# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What `--with hvm` adds to dom0. Source initrd.sh first.

HVM_FILES=(usr/libexec/xen-qemu-system-i386 usr/share/seabios/bios-256k.bin
    usr/share/qemu/{kvmvapic.bin,linuxboot.bin,linuxboot_dma.bin,pvh.bin,keymaps/en-us})

fill_hvm_layer() {
    local release=$1 tree=$2 layer=$3 suite package
    suite=$(debian_suite "$release")
    cd "$layer" || return
    extract_root "$suite" "$layer/packages" qemu-system-xen seabios
    new_root root
    (cd packages && copy_with_libraries "$layer/root" "${HVM_FILES[@]}")
    (cd "$tree" && cp --parents "usr/lib/xen-$release/boot/hvmloader" "$layer/root")

    # The BIOS boots a compressed kernel, not dom0's ELF file.
    package=$(debian_apt "$suite" apt-cache depends linux-image-amd64 |
        awk '$1 == "Depends:" { print $2 }')
    debian_apt "$suite" apt-get download "$package"
    mkdir -p root/usr/lib/lab
    dpkg-deb --fsys-tarfile ./*.deb | tar -xO --wildcards './boot/vmlinuz-*' >root/usr/lib/lab/vmlinuz

    pack_layer root >layer.cpio
    rm -rf root packages ./*.deb
}

# hvm_layer XEN_RELEASE: prints the folder of a layer with the device model, firmware and a kernel.
hvm_layer() {
    local tree
    tree=$(debian_tree "$1")
    cached "lab-hvm-$1" "$(content_key "${tree##*/}" "$LAB/lib/hvm.sh")" \
        "Fetching the device model for HVM guests" fill_hvm_layer "$1" "$tree"
}
