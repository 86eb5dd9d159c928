# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# A disk with a Debian 12 dom0, made without privileges. Packages are unpacked and entered in dpkg's
# database, but their scripts never run: first-boot does what this host needs of their work.
# Source the lab's debian-tree.sh, initrd.sh and emulator.sh first.

DISK=$LAB/disk
PATH+=:/usr/sbin:/sbin
VIRTIO=disable-legacy=on,iommu_platform=on,ioeventfd=off
DISK_MODULES=("${KERNEL_MODULES[@]}" crc16 crc32c_generic mbcache jbd2 ext4 fat vfat nls_cp437 nls_ascii)
BOOT_MIB=160 ROOT_MIB=1024 EFI_MIB=40

register_package() {
    local deb=$1 database=$2/var/lib/dpkg name
    name=$(dpkg-deb -f "$deb" Package)
    [[ $(dpkg-deb -f "$deb" Multi-Arch) != same ]] || name+=:amd64
    { dpkg-deb -f "$deb" && printf 'Status: install ok installed\n\n'; } >>"$database/status"
    echo /. >"$database/info/$name.list"
}

fill_disk_debian() {
    local root=$1/root debs=$1/debs packages deb
    mapfile -t packages < <(list_words "$DISK/packages")
    new_root "$root"
    mkdir -p "$debs/partial" "$root/var/lib/dpkg/"{info,updates}
    echo 1 >"$root/var/lib/dpkg/info/format"
    debian_apt bookworm apt-get -y -oDir::Cache::Archives="$debs" install --download-only \
        --no-install-recommends "${packages[@]}"
    for deb in "$debs"/*.deb; do
        dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$root" \
            --exclude=./usr/share/{doc,info,locale,man} --exclude='./usr/lib/python3*'
        register_package "$deb" "$root"
    done
    rm -r "$debs"
}

fill_disk_kernel() {
    local KERNEL_MODULES=("${DISK_MODULES[@]}")
    fill_kernel bookworm "$1"
}

# make_filesystem DIR IMAGE OFFSET_MIB SIZE_MIB: ext4, with DIR's files owned by root. Its dates
# and identifiers are fixed, so that runs repeat.
make_filesystem() {
    local uuid
    printf -v uuid '00000000-0000-4000-8000-%012d' $(($3 + 1))
    find "$1" -exec touch --no-dereference --date="@$MACHINE_EPOCH" {} +
    E2FSPROGS_FAKE_TIME=$MACHINE_EPOCH fakeroot mke2fs -q -t ext4 -U "$uuid" \
        -O ^metadata_csum,^metadata_csum_seed,^orphan_file \
        -E "offset=$(($3 << 20)),nodiscard,hash_seed=$uuid" -d "$1" "$2" "$4M"
}

install_kernel() {
    local kernel=$1 version=6.1-lab
    mkdir -p initramfs/{bin,dev,proc,root}
    cp root/bin/busybox initramfs/bin
    cp -r "$kernel/modules" initramfs
    install "$DISK/initramfs-init" initramfs/init
    pack_layer initramfs >initrd
    cp initrd "root/boot/initrd.img-$version"
    # Unpacked, since the emulated CPU reads faster than it decompresses. Only Xen can boot it so.
    cp "$kernel/vmlinux" "root/boot/vmlinuz-$version"
    echo CONFIG_XEN_DOM0=y >"root/boot/config-$version"
}

fill_disk_image() {
    local debian=$1 kernel=$2 qemu=$3 linux_args
    linux_args=$(list_words "$LAB/dom0/etc/linux-args" | xargs)
    cd "$4" || return
    cp -a "$debian/root" root
    cp -r "$DISK/root/." root
    sed -i "s|@LINUX_ARGS@|$linux_args|" root/etc/default/grub.d/lab.cfg
    install_kernel "$kernel"
    mv root/boot boot
    mkdir root/{boot,in,out,lab}
    chmod -R go-w root boot

    truncate -s $((1 + BOOT_MIB + ROOT_MIB + EFI_MIB))M disk.img
    printf '1MiB,%dMiB,L,*\n,%dMiB,L\n,,U\n' "$BOOT_MIB" "$ROOT_MIB" | sfdisk -q disk.img
    make_filesystem boot disk.img 1 "$BOOT_MIB"
    make_filesystem root disk.img $((1 + BOOT_MIB)) "$ROOT_MIB"
    rm -rf root boot initramfs

    ln -s "$kernel/vmlinux" vmlinux
    machine_args "$qemu" none 1 '' ''
    clock_args model 0
    start_emulator 900 "$qemu/qemu-system-x86_64" "${MACHINE_ARGS[@]}" "${CLOCK_ARGS[@]}" \
        -m 1024 -nodefaults -display none -vga none -no-reboot -serial file:console.log \
        -drive file=disk.img,format=raw,if=none,cache=unsafe,id=disk \
        -device "virtio-blk-pci,drive=disk,$VIRTIO" -kernel vmlinux -initrd initrd \
        -append "console=ttyS0 quiet $linux_args program=/first-boot"
    await_emulator console.log || true
    grep -q 'first boot done' console.log || die_with_console console.log "the first boot failed"
    rm vmlinux initrd
}

# disk_image QEMU_DIR: prints the image's path. Boot only a copy of it.
disk_image() {
    local debian kernel image
    debian=$(cached disk-debian "$(content_key "$DISK/packages")" \
        "Unpacking Debian for the lab's disk" fill_disk_debian)
    kernel=$(cached disk-kernel "$(content_key "${DISK_MODULES[@]}")" \
        "Fetching the kernel for the lab's disk" fill_disk_kernel)
    image=$(cached disk-image "$(content_key "${debian##*/}" "${kernel##*/}" "$DISK/root" \
        "$DISK/initramfs-init" "$DISK/image.sh" "$LAB/dom0/etc/linux-args")" \
        "Installing GRUB on the lab's disk (a minute)" \
        fill_disk_image "$debian" "$kernel" "$1")
    printf '%s\n' "$image/disk.img"
}

fill_firmware() { debian_extract bookworm "$1" ovmf; }

# uefi_firmware: prints the path of Debian's UEFI firmware for QEMU.
uefi_firmware() {
    local dir
    dir=$(cached disk-firmware ovmf "Fetching UEFI firmware" fill_firmware)
    printf '%s\n' "$dir/usr/share/ovmf/OVMF.fd"
}
