# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The lab's CPUs as QEMU arguments; docs/lab-model.md describes them. Source common.sh first.

MACHINE_CPUS="intel amd none hybrid amd-zen4 amd-zen5 intel-unknown"
MACHINE_FAULTS="firmware-counter global-ctrl-clear wrap msr-fault reads-zero counts-nothing"

# cpu_definition CPU: the value of QEMU's -cpu. Under emulation SMAP crashes a PV dom0, MWAIT
# panics Xen, and RDTSCP kills a PVH Linux guest. With ERMS, Linux would copy memory a byte at a time.
cpu_definition() {
    local common=check=off,-smap,-monitor,-erms
    local intel=Skylake-Server,$common amd=EPYC,$common,-rdtscp,+svm,+npt
    case $1 in
    intel) echo "$intel,model-id=Lab Skylake-SP (emulated PMU)" ;;
    hybrid) echo "$intel,model=151,stepping=2,level=26,model-id=Lab Alder Lake (emulated PMU)" ;;
    intel-unknown) echo "$intel,model=250,stepping=0,model-id=Lab future Intel (emulated PMU)" ;;
    none) echo "$intel,model-id=Lab CPU (emulated without a PMU)" ;;
    amd) echo "$amd,model=49,stepping=0,model-id=Lab Zen 2 (emulated PMU)" ;;
    amd-zen4)
        echo "$amd,family=25,model=17,stepping=1,xlevel=0x80000022,model-id=Lab Zen 4 (emulated PMU)"
        ;;
    amd-zen5)
        echo "$amd,family=26,model=2,stepping=1,xlevel=0x80000022,model-id=Lab Zen 5 (emulated PMU)"
        ;;
    esac
}

# add_nodes NODES NCPUS MEMORY_MIB: divides the CPUs and the memory evenly, in their order.
add_nodes() {
    local nodes=$1 cpus=$(($2 / $1)) left=$3 node other size
    for ((node = 0; node < nodes; node++)); do
        size=$((left / (nodes - node)))
        left=$((left - size))
        MACHINE_ARGS+=(-object "memory-backend-ram,id=node$node,size=${size}M"
            -numa "node,memdev=node$node,cpus=$((node * cpus))-$(((node + 1) * cpus - 1))")
        for ((other = 0; other < node; other++)); do
            MACHINE_ARGS+=(-numa "dist,src=$other,dst=$node,val=20")
        done
    done
}

# machine_args QEMU_DIR CPU NCPUS OPTIONS OUT_DIR MEMORY_MIB: fills the array MACHINE_ARGS.
machine_args() {
    local qemu=$1 cpu=$2 cpus=$3 out=$5 options option definition
    local llc_kib=2048 sockets='' nodes=1 threads=1 settings=("cpu=$2")

    [[ $cpu != intel-vmx ]] || usage_error "only tools/lab/run has --cpu intel-vmx"
    definition=$(cpu_definition "$cpu")
    [[ $definition ]] || usage_error "unknown CPU '$cpu': use one of ${MACHINE_CPUS// /, }, or intel-vmx"
    [[ $cpus =~ ^[1-9][0-9]?$ ]] || usage_error "the number of CPUs must be 1 to 99, not '$cpus'"

    IFS=', ' read -ra options <<<"${4,,}"
    for option in "${options[@]}"; do
        if [[ $option =~ ^llc=([1-9][0-9]{0,5})([km])(i?b)?$ ]]; then
            llc_kib=${BASH_REMATCH[1]}
            [[ ${BASH_REMATCH[2]} == k ]] || llc_kib=$((llc_kib * 1024))
        elif [[ $option =~ ^llcs=([1-9][0-9]?)$ ]]; then
            sockets=${BASH_REMATCH[1]}
        elif [[ $option =~ ^nodes=([1-8])$ ]]; then
            nodes=${BASH_REMATCH[1]}
        elif [[ $option =~ ^threads=([12])$ ]]; then
            threads=${BASH_REMATCH[1]}
        elif [[ " prefetch $MACHINE_FAULTS " == *" $option "* ]]; then
            settings+=("$option=on")
        elif [[ $option ]]; then
            usage_error "unknown model option '$option': use llc=SIZE (such as 512K or 4M)," \
                "prefetch, nodes=N (up to 8), llcs=N, threads=2, ${MACHINE_FAULTS// /, }"
        fi
    done
    ((llc_kib % 512 == 0 && llc_kib <= 65536)) ||
        usage_error "llc must be a multiple of 512K, and at most 64M"
    : "${sockets:=$nodes}"
    ((sockets % nodes == 0)) ||
        usage_error "each node has its own caches, so llcs must be a multiple of nodes=$nodes"
    ((cpus % (sockets * threads) == 0)) ||
        usage_error "$sockets last-level caches with threads=$threads need a multiple of" \
            "$((sockets * threads)) CPUs, not $cpus"
    [[ $cpu != hybrid || $threads == 1 ]] || usage_error "the hybrid CPU has no threads=2"

    settings+=("llc=${llc_kib}K")
    [[ -z $out ]] || settings+=("out=$out")
    MACHINE_ARGS=(-cpu "$definition" -L "$qemu/firmware"
        -smp "$cpus,sockets=$sockets,cores=$((cpus / sockets / threads)),threads=$threads")
    for option in "${settings[@]}"; do
        MACHINE_ARGS+=(-global "lab-model.$option")
    done
    ((nodes == 1)) || add_nodes "$nodes" "$cpus" "$6"
}

# The date at power-on under the model's clock: 2026-01-01.
MACHINE_EPOCH=1767225600

# clock_args CLOCK SEED [SECONDS]: fills the array CLOCK_ARGS. Under the model's clock, the machine
# is switched on SECONDS after MACHINE_EPOCH, and SEED decides what RDRAND gives.
# shellcheck disable=SC2034 # for the caller
clock_args() {
    local date
    [[ $2 =~ ^(0|[1-9][0-9]{0,17})$ ]] || usage_error "--seed takes a whole number, not '$2'"
    date=$(date -u -d "@$((MACHINE_EPOCH + ${3:-0}))" +%FT%T)
    case $1 in
    # A run takes another course when its translated code overflows. By default, the room for that
    # code depends on this machine's memory.
    model) CLOCK_ARGS=(-accel "tcg,thread=model,tb-size=1024" -rtc "base=$date,clock=vm" -seed "$2") ;;
    real) CLOCK_ARGS=(-accel "tcg,thread=multi" -seed "$2") ;;
    *) usage_error "--clock takes model or real, not '$1'" ;;
    esac
}
