# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# In dom0, for watch.bats.
set -eu
cd /out
export LANG=C.UTF-8

# await COMMAND...: until it succeeds, or for 40 s.
await() {
    local deadline=$(($(date +%s) + 40))
    until "$@"; do
        [ "$(date +%s)" -lt $deadline ] || { echo "never came true: $*" >&2 && return 1; }
        sleep 0.2
    done
}

# attempt NAME COMMAND...: keeps its output and its status.
attempt() {
    local name=$1 status=0
    shift
    "$@" >"$name.out" 2>"$name.err" || status=$?
    echo $status >"$name.status"
}

phase() { read -r uptime _ </proc/uptime && echo "$uptime $1"; }

# The lab is slow while it counts, so what can be done before is.
first_intervals() {
    xl vcpu-pin Domain-0 all 0
    xl cpupool-cpu-remove Pool-0 1
    xl cpupool-create 'name="second"' 'sched="credit2"' 'cpus=["1"]' >/dev/null
    guest start calm sleep vcpus=2 cpus=0 ms=100
    guest start first sleep cpus=0 ms=100
    guest start spare sleep cpus=0 ms=1000
    guest start busy stream size=8M pool=second cpus=1
    xcmiss top -d 0.3 -i 1 --format json >credit2.json
    xcmiss top -d 0.1 -i 2 >batch.txt
    xl cpupool-migrate busy Pool-0
    xl cpupool-destroy second
    xl cpupool-cpu-add Pool-0 1
    xl vcpu-pin busy 0 1
    xcmiss top -d 0.3 -i 1 --by vcpu --format json >credit.json
    xl info build_id >build-id
}

births_and_deaths() {
    attempt lives xcmiss stat --format json -- sh -ec '
        echo noise
        sleep 0.2
        xl destroy first
        guest start second sleep cpus=0 ms=100
        xl rename second renamed
        xl destroy renamed
        exit 7'
    attempt missing xcmiss stat -- /no/such/program
}

hostile_names() {
    name_node=/local/domain/$(xl domid spare)/name
    xenstore-write "$name_node" "$(printf '=a,"b" <script>\033[2J\303\251\346\225\260')"
    xcmiss stat -d 0.05 -o names.csv
    xcmiss stat -d 0.05 --domain '=*' -o names.json
    xcmiss top -d 0.05 -i 1 -o names.txt
    xcmiss top -d 0.05 -i 3 --format prometheus >counters.txt
    xcmiss top -d 0.05 -i 2 -o names.prom
    attempt clobber xcmiss top -d 0.05 -i 1 --format prometheus -o names.csv
    xenstore-rm "$name_node"
    xcmiss stat -d 0.05 -o nameless.json
    xenstore-write "$name_node" spare
}

# shot NAME PATTERN [KEY...]: presses the keys, and keeps the screen once it shows the pattern.
shot() {
    local name=$1 pattern=$2
    shift 2
    [ $# = 0 ] || tmux send-keys "$@"
    await screen_shows "$name" "$pattern"
}

screen_shows() { tmux capture-pane -p >"screen-$1" && grep -q "$2" "screen-$1"; }

screen() {
    tmux -u new-session -d -x 80 -y 24 'xcmiss top -d 0.5; echo $? >/out/screen.status'
    shot first '(host)'
    shot paused PAUSED p
    sleep 0.7
    shot still PAUSED
    shot by-name 'by NAME, reversed' Left Left Left r
    shot vcpus '5 vCPUs' v
    shot help 'any key' h
    tmux send-keys x
    tmux resize-window -x 50 -y 10
    shot small '1-2 of 5'
    shot scrolled '4-5 of 5' End
    shot resumed '^4-5' p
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
    xentrace -e 0x21000 -S 16 /tmp/xentrace.out >/dev/null 2>&1 &
    tracer=$!
    xcmiss top -d 0.5 --format json >stopped.json 2>stopped.err &
    stopped=$!
    xcmiss top -d 0.5 --format json >killed.json &
    killed=$!
    xcmiss stat >lapsed.out 2>lapsed.err &
    lapsed=$!
    await test -s stopped.json -a -s killed.json -a -s lapsed.err -a -s /tmp/xentrace.out
    attempt subset xcmiss stat -d 0.2 -e llc-misses --format json
    attempt refused xcmiss stat -d 0.1 -e branch-misses
    kill -INT $tracer
    wait $tracer
    wc -c </tmp/xentrace.out >xentrace-bytes
    abandoning
}

# Goes on with the readers that `sharing` started.
abandoning() {
    local status=0
    kill -STOP "$stopped" "$lapsed"
    kill -KILL "$killed"
    attempt same-events xcmiss stat -d 0.1
    lab-model get enabled >enabled-abandoned
    attempt other-events xcmiss stat -d 0.1 -e branch-misses --format json
    lab-model get enabled >enabled-at-last

    intervals=$(wc -l <stopped.json)
    kill -CONT "$stopped" "$lapsed"
    wait "$lapsed" || status=$?
    echo $status >lapsed.status
    await has_resumed
    kill -TERM "$stopped"
    wait "$stopped"
}

has_resumed() { [ "$(wc -l <stopped.json)" -gt $((intervals + 1)) ]; }

attempt not-root start-stop-daemon -S -c user -x "$(which xcmiss)" -- top
for step in first_intervals births_and_deaths hostile_names screen traces sharing; do
    phase $step
    # In the background, a step can fail under `set -e` and leave the others their turn.
    $step &
    wait $! || failed="${failed-} $step"
done
phase "end; failed:${failed- none}"
[ -z "${failed-}" ]
