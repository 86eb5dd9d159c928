# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# In dom0, for watch.bats.
set -eu
# shellcheck source=capture.sh
. /in/capture.sh
cd /out
export LANG=C.UTF-8

# Starting a process is slow to emulate, so waiting uses builtins where it can.
clock() { IFS=. read -r seconds _ </proc/uptime; }

# await COMMAND...: until it succeeds, or for a minute.
await() {
    clock
    local deadline=$((seconds + 60))
    until "$@"; do
        clock
        [ "$seconds" -lt $deadline ] || { echo "never came true: $*" >&2 && return 1; }
        # shellcheck disable=SC3045 # busybox has it
        read -r -t 0.2 _ <>/tmp/silence || true
    done
}

first_intervals() {
    xl vcpu-pin Domain-0 all 0
    guest start calm sleep vcpus=2 cpus=0 ms=100
    guest start spare sleep cpus=0 ms=1000
    guest start busy stream size=8M cpus=1
    xcmiss top -d 0.1 -i 1 --by vcpu --format json >credit.json
    xl info build_id >build-id
}

# This comes last, since destroying the pool could crash Xen. So could taking CPU 1 before dom0 has
# run on it: docs/status.md.
second_pool() {
    guest stop busy
    xl vcpu-pin Domain-0 all 1
    xl vcpu-pin Domain-0 all 0
    xl cpupool-cpu-remove Pool-0 1
    xl cpupool-create 'name="second"' 'sched="credit2"' 'cpus=["1"]' >/dev/null
    guest start busy stream size=8M pool=second cpus=1
    xcmiss top -d 0.1 -i 1 --format json >credit2.json
    xcmiss top -d 0.1 -i 2 >batch.txt
}

births_and_deaths() {
    guest start first sleep cpus=0 ms=100
    capture lives xcmiss stat --format json -- sh -ec '
        echo noise
        sleep 0.2
        xl destroy first
        guest start second sleep cpus=0 ms=100
        xl rename second renamed
        xl destroy renamed
        exit 7'
    capture missing xcmiss stat -- /no/such/program
}

hostile_names() {
    name_node=/local/domain/$(xl domid spare)/name
    xenstore-write "$name_node" "$(printf '=a,"b" <script>\033[2J\303\251\346\225\260')"
    xcmiss stat -d 0.05 -o names.csv
    xcmiss stat -d 0.05 --domain '=*' -o names.json
    xcmiss top -d 0.05 -i 1 -o names.txt
    xcmiss top -d 0.05 -i 3 --format prometheus >counters.txt
    xcmiss top -d 0.05 -i 2 -o names.prom
    capture clobber xcmiss top -d 0.05 -i 1 --format prometheus -o names.csv
    xenstore-rm "$name_node"
    xcmiss stat -d 0.05 -o nameless.json
    xenstore-write "$name_node" spare
}

# shot NAME TEXT [TMUX_COMMAND...]: keeps the screen, once it shows the text after the command.
shot() {
    local name=$1 text=$2
    shift 2
    screen_shows "$name" "$text" "$@" || await screen_shows "$name" "$text"
}

screen_shows() {
    local file=screen-$1 text=$2 line
    shift 2
    tmux ${1+"$@" ';' run-shell -d 0.05 ';'} capture-pane -p >"$file"
    while read -r line; do
        case $line in *"$text"*) return 0 ;; esac
    done <"$file"
    return 1
}

screen() {
    tmux -u new-session -d -x 80 -y 24 'xcmiss top -d 0.2; echo $? >/out/screen.status'
    shot first '(host)' run-shell -d 0.5
    shot paused PAUSED send-keys p
    shot still PAUSED run-shell -d 0.25
    shot by-name 'by NAME, reversed' send-keys Left Left Left Left r
    shot vcpus '5 vCPUs' send-keys v
    shot help 'any key' send-keys h
    shot small '1-2 of 5' send-keys x ';' resize-window -x 50 -y 10
    shot scrolled '4-5 of 5' send-keys End
    # Only without "PAUSED." does this much of the status fit.
    shot resumed 'by NAME, r' send-keys p
    tmux send-keys q
    await test -s screen.status
}

traces() {
    xcmiss trace -d 0.5 -o trace.json
    xcmiss trace -d 0.4 --domain calm -e llc-misses --format csv >trace.csv
    xcmiss trace | head -n 5 >trace.txt
    lab-model get enabled >enabled-after-pipe
}

sharing() {
    xl pause busy
    xentrace -e 0x21000 -S 16 /tmp/xentrace.out >/dev/null 2>&1 &
    tracer=$!
    xcmiss top --domain calm --format json >stopped.json 2>stopped.err &
    stopped=$!
    xcmiss stat >lapsed.out 2>lapsed.err &
    lapsed=$!
    await test -s stopped.json -a -s lapsed.err -a -s /tmp/xentrace.out
    capture subset xcmiss stat -d 0.2 -e llc-misses --format json
    kill -INT $tracer
    wait $tracer
    wc -c </tmp/xentrace.out >xentrace-bytes
    lapsing
}

# Goes on with the readers that `sharing` started.
lapsing() {
    local status=0
    kill -STOP "$stopped" "$lapsed"
    xl pause calm
    sleep 610
    xl unpause calm

    intervals=$(wc -l <stopped.json)
    kill -CONT "$stopped" "$lapsed"
    wait "$lapsed" || status=$?
    echo $status >lapsed.status
    await has_resumed
    kill -TERM "$stopped"
    wait "$stopped"
}

has_resumed() { [ -s stopped.err ] && [ "$(wc -l <stopped.json)" -gt "$intervals" ]; }

# What does not depend on the vendor runs on one each.
steps='births_and_deaths screen'
if grep -q GenuineIntel /proc/cpuinfo; then steps='hostile_names traces'; fi

mkfifo /tmp/silence
capture not-root start-stop-daemon -S -c user -x "$(which xcmiss)" -- top
for step in first_intervals $steps sharing second_pool; do
    clock
    echo "$seconds s: $step"
    # In the background, a step can fail under `set -e` and leave the others their turn.
    $step &
    wait $! || failed="${failed-} $step"
done
clock
echo "$seconds s: failed:${failed- none}"
[ -z "${failed-}" ]
