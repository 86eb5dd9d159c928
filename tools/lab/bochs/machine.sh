# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The machine of --cpu intel-vmx, which is Bochs: QEMU has no VMX. Source lib/initrd.sh first.

BOCHS_CPU=intel-vmx

# bochs_refuse OPTION REASON
bochs_refuse() { usage_error "--cpu $BOCHS_CPU cannot honour $1: $2"; }

# bochs_check_options CPUS MODEL XEN DOM0 TTY CLOCK: the values of run's options.
bochs_check_options() {
    [[ $1 == [1-8] ]] || bochs_refuse "--cpus $1" "it has 1 to 8"
    [[ -z $2 ]] || bochs_refuse --model "it has no caches, and one kind of PMU"
    [[ $3 != none ]] || bochs_refuse "--xen none" "it boots only Xen"
    [[ $4 != pvh ]] || bochs_refuse "--dom0 pvh" "it has no IOMMU; use --cpu amd"
    [[ -z $5 ]] || bochs_refuse --tty "it has no terminal"
    [[ $6 != real ]] || bochs_refuse "--clock real" "its time follows its instructions"
}

fill_bochs_layer() {
    cd "$2" || return
    mkdir -p root/{usr/bin,run}
    gcc -O2 -static -s -o root/usr/bin/lab-send "$LAB/bochs/lab-send.c"
    cp "$1/vmlinux" root/run
    chmod -R a+rX root
    pack_layer root >layer.cpio
    rm -r root
}

# bochs_layer KERNEL_DIR: prints the folder of what dom0 needs in place of virtio: a way out for its
# results, and the kernel of Linux guests.
bochs_layer() {
    cached lab-bochs "$(content_key "${1##*/}" "$LAB"/bochs/{machine.sh,lab-send.c,model/lab-send.h})" \
        "Assembling dom0's files for Bochs" fill_bochs_layer "$1"
}

# bochs_configure BOCHS_DIR CPUS MEMORY_MIB XEN_LINE LINUX_LINE: writes bochsrc, which boots the
# files xen, vmlinux and initrd of the current folder.
bochs_configure() {
    local information=$((1 << 20)) kernel_start=$((32 << 20))
    local offset xen_start kernel_end initrd_start initrd_end

    # Xen's ELF file has one segment, which starts with its entry point.
    read -r _ offset xen_start _ < <(readelf -lW xen | grep -w LOAD) ||
        usage_error "--xen: that file is no hypervisor"
    kernel_end=$((kernel_start + $(stat -Lc %s vmlinux)))
    initrd_start=$(((kernel_end | 4095) + 1))
    initrd_end=$((initrd_start + $(stat -c %s initrd)))

    # Xen takes a line's first word for the file's name.
    printf 'xen %s' "$4" >xen-line
    printf 'vmlinux %s' "$5" >linux-line
    as --32 -o boot.o "$LAB/bochs/boot.S"
    ld -m elf_i386 -e 0 -o boot boot.o --section-start=.floppy=0x7c00 \
        --section-start=.information="$(printf %x $information)" --defsym=XEN_ENTRY="$xen_start" \
        --defsym=KERNEL_START=$kernel_start --defsym=KERNEL_END=$kernel_end \
        --defsym=INITRD_START=$initrd_start --defsym=INITRD_END=$initrd_end
    objcopy -O binary -j .floppy boot floppy
    objcopy -O binary -j .information boot information
    truncate -s 1440K floppy

    # The configuration cannot hold every path.
    ln -s "$1" firmware
    cat >bochsrc <<EOF
cpu: model=corei7_skylake_x, count=1:$2:1, ips=200000000, brand_string="Lab Intel with VMX (emulated PMU)"
clock: sync=none, time0=$MACHINE_EPOCH
memory: guest=$3, host=$3
romimage: file=firmware/BIOS-bochs-latest, options=fastboot
vgaromimage: file=firmware/vgabios.bin
vga: realtime=0, update_freq=1, ddc=disabled
optramimage1: file=information, address=$information
optramimage2: file=xen, address=$((xen_start - offset))
optramimage3: file=vmlinux, address=$kernel_start
optramimage4: file=initrd, address=$initrd_start
floppya: 1_44=floppy, status=inserted
boot: floppy
com1: enabled=1, mode=file, dev=console.log
speaker: enabled=0
log: emulator.log
info: action=ignore
error: action=ignore
panic: action=fatal
EOF
}
