#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# ab-boot.sh SEED PAIR VARIANT...: in dom0, one boot of tools/lab/ab.
set -eu
seed=$1 pair=$2
shift 2
for variant; do
    set -- "$@" --variant "$variant"
    shift
done

# The lab repeats itself exactly, and equal runs would hide how much a result depends on chance.
# So the seed delays each guest's start, by up to one of credit's time slices.
xl=$(command -v xl)
mkdir -p /usr/local/bin
cat >/usr/local/bin/xl <<END
#!/bin/sh
case \$1 in create | unpause) usleep \$(($seed % 30011 * \$\$ * \$\$ % 30011)) ;; esac
exec $xl "\$@"
END
chmod +x /usr/local/bin/xl

mv /in/.ab /out/ab
exec xcmiss ab /out/ab --pair "$pair" "$@"
