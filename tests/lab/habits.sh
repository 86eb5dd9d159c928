# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# For events.sh: stat and top with the options of perf and xentop. A pass is 65,536 loads.

# Each run has a new guest of one name, which makes one pass more than the last.
cat >/tmp/longer <<'END'
echo >>/tmp/passes
guest start again stream size=4M passes="$(wc -l </tmp/passes)" cpus=1 && guest wait again
END
xcmiss stat -a -r 3 -x ';' -e cpu/event=0x2e,umask=0x41/u -e instructions --domain again -- \
    sh /tmp/longer >repeats.fields
xcmiss stat -r 2 -d 0.01 -o repeats.json
xcmiss stat -r 2 -d 0.01 -o repeats.txt
xcmiss stat -r 3 -o failed.csv -- false 2>failed.err || echo "status $?" >>failed.err

guest start a-guest-with-a-long-name stream size=4M passes=4 cpus=1 paused=1
xcmiss stat -I 10 -e '{cpu/event=0x2e,umask=0x41,name=llc/}:u' -o intervals.json -- \
    sh -c 'xl unpause a-guest-with-a-long-name && guest wait a-guest-with-a-long-name'
xcmiss stat -I 20 -d 0.05 -x, -e cycles --domain 0 >intervals.fields
xcmiss stat -I 20 -d 0.05 >intervals.txt

guest start a-guest-with-a-long-name sleep
xcmiss top -b -v -d 0.01 -i 1 >vcpus.txt
tmux new-session -d -x 80 -y 24 'xcmiss top -f -d 0.05'
for _ in $(seq 100); do
    tmux run-shell -d 0.05 ';' capture-pane -p >full-names.txt
    ! grep -q '(host)' full-names.txt || break
done
tmux send-keys q
guest stop a-guest-with-a-long-name
