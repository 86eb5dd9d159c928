#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The tree that `make xen` compiles, for users' patches, trees and configs. Nothing is compiled.

bats_require_minimum_version 1.5.0

CREDIT=xen/common/sched/credit.c

setup_file() {
    export ROOT=$BATS_TEST_DIRNAME/../..
    export SERIES=${XCMISS_PATCHES:-$ROOT/xen-patches}
    export STOCK=$BATS_FILE_TMPDIR/stock BASE=$BATS_FILE_TMPDIR/base
    "$ROOT/tools/install-packages" xen
    "$ROOT/tools/xen/prepare" "$STOCK" --stock
    "$ROOT/tools/xen/prepare" "$BASE"
    rm "$STOCK/xen/.config"
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }

prepare() { rm -rf out && "$ROOT/tools/xen/prepare" out "$@"; }

as_user() { GIT_CONFIG_GLOBAL=/dev/null git -c user.name=user -c user.email=user@localhost "$@"; }

change_weight() { sed -i 's/\(define CSCHED_DEFAULT_WEIGHT\).*/\1 257/' "$1"; }

# pair TREE FILE: a/FILE and b/FILE, to edit and compare.
pair() { install -Dm644 "$1/$2" "a/$2" && install -Dm644 "$1/$2" "b/$2"; }

make_patch() { diff -Nru a b || (($? == 1)); }

# as_mail ENCODING: the output of git format-patch, as a mail program sends it.
as_mail() {
    python3 -c 'import email, email.policy, sys
mail = email.message_from_file(sys.stdin, policy=email.policy.SMTP)
mail.set_content(mail.get_content(), cte=sys.argv[1])
print(mail.get_unixfrom(), mail.as_string(), sep="\n")' "$1"
}

# rival_of PATCH: a patch that puts other text in the same places.
rival_of() { sed -n '/^--- a/,$ { /^+++ /! s,^+.*,+/* mine */,; p }' "$1"; }

expect_only_weight_changed() {
    [ "$(diff -rq "$BASE/xen" out/xen | wc -l)" = 1 ]
    [ "$(diff "$BASE/$CREDIT" "out/$CREDIT" | grep '^>')" = '> #define CSCHED_DEFAULT_WEIGHT 257' ]
}

fingerprint() { find "$1" -printf '%p %y %s %m %T@\n' | sort | sha256sum; }

@test "a patch gives the same tree, whatever made it and however it was saved" {
    pair "$STOCK" $CREDIT
    change_weight b/$CREDIT
    make_patch >'recursive diff.patch'
    diff -u {"$PWD"/a,"$PWD"/b}/$CREDIT >absolute.patch || true
    (cd b/${CREDIT%/*} && cp "$STOCK/$CREDIT" credit.c.orig && diff -u credit.c{.orig,}) >bare.patch || true
    (
        cd a && git init -q && git add . && as_user commit -qm stock && change_weight $CREDIT
        as_user diff --no-prefix >../no-prefix.patch
        as_user diff --relative=xen >../relative.patch
        as_user commit -qam 'Raise the weight' && as_user format-patch --stdout -1 >../mail.patch
    )
    sed '1s/^/\xef\xbb\xbf/; s/^ $//; s/$/\r/' absolute.patch >windows.patch
    (cd a/${CREDIT%/*} && cp credit.c my-credit.c && diff -u - my-credit.c --label credit.c <"$STOCK/$CREDIT") \
        >other-name.patch || true
    tr '\n' '\r' <mail.patch >carriage-returns.patch
    as_mail base64 <mail.patch >base64.patch
    as_mail quoted-printable <mail.patch >quoted-printable.patch
    for patch in *.patch; do
        echo "$patch"
        prepare --patch "$patch"
        expect_only_weight_changed
    done
}

@test "a patch may be made against the patched tree, and add files" {
    pair "$BASE" $CREDIT
    pair "$BASE" xen/include/public/xcmiss.h
    sed -i 's,.*xcmiss.*,& /* mine */,' b/$CREDIT
    echo '/* mine */' | tee b/xen/common/sched/mine.c >>b/xen/include/public/xcmiss.h
    make_patch >my.patch
    run -0 prepare --patch my.patch
    [ "$output" = '' ]
    for file in $CREDIT xen/common/sched/mine.c xen/include/public/xcmiss.h; do cmp {b,out}/"$file"; done
}

@test "patches apply in order, also from one mailbox" {
    pair "$STOCK" $CREDIT
    sed -i 's/\(define CSCHED_DEFAULT_WEIGHT\).*/\1 1/' b/$CREDIT
    make_patch >1.patch
    cp b/$CREDIT a/$CREDIT
    change_weight b/$CREDIT
    make_patch >2.patch
    prepare --patch 1.patch --patch 2.patch
    expect_only_weight_changed
    cat 1.patch 2.patch >both.patch
    prepare --patch both.patch
    expect_only_weight_changed

    mail() { printf 'From me Mon Jan  1 00:00:00 2024\nSubject: [PATCH] %s\n\nWhy:\n- a\n+ b\n' "$1" && cat "${@:2}"; }
    { mail cover /dev/null && mail first 1.patch | as_mail base64 && mail second 2.patch; } >mbox
    prepare --patch mbox
    expect_only_weight_changed
    cmp out/changes.patch both.patch
    mail again 2.patch >>mbox
    run -1 prepare --patch mbox
    [[ $output == *'mbox ("again") does not apply'*'already holds'* ]]
}

@test "changes outside the hypervisor are left out, also to files that this release lacks" {
    pair "$STOCK" $CREDIT
    change_weight b/$CREDIT
    make_patch >my.patch
    printf -- '--- a/tools/new/core.c\n+++ b/tools/new/core.c\n@@ -1 +1 @@\n-a\n+b\n' | tee tools.patch >>my.patch
    run -0 prepare --patch my.patch
    [[ $output == *'changes to tools/new/core.c are left out'* ]]
    expect_only_weight_changed
    run -1 prepare --patch tools.patch
    [[ $output == *'nothing in tools.patch changes the hypervisor'* ]]
}

@test "an edit beside one of our hunks keeps the credit patch" {
    pair "$STOCK" $CREDIT
    line=$(sed -n "\,^+++ b/$CREDIT,,\$ s/^@@ -\([0-9]*\).*/\1/p" "$SERIES"/*credit*.patch | head -n 1)
    [ "$line" -gt 0 ]
    sed -i "${line}s,\$, /* mine */," b/$CREDIT
    make_patch >my.patch
    run -0 prepare --patch my.patch
    [ "$output" = '' ]
    sed 's, /\* mine \*/$,,' out/$CREDIT | cmp - "$BASE/$CREDIT"
    grep -q mine out/$CREDIT
}

@test "a collision with the credit patch drops it, and says what is lost" {
    rival_of "$SERIES"/*credit*.patch | sed -n "\,^--- a/$CREDIT,,/^diff/p" >my.patch
    run -0 prepare --patch my.patch
    [[ $output == *"$CREDIT: hunk #1"*BOOST*NO_CREDIT=1* ]]
    run -1 grep -i xcmiss out/$CREDIT
    run -1 grep '^Series: .*credit' out/origin
    mv out mine
    prepare --no-credit
    [ "$(diff -rq mine/xen out/xen)" = "Files mine/$CREDIT and out/$CREDIT differ" ]
    [ "$(grep ^Series: mine/origin)" = "$(grep ^Series: out/origin)" ]
}

@test "a hook with no certain place stops the build, which lists each such hook" {
    cp -r "$STOCK" mine
    sed -i 's/^    set_current(next);/    mine();\n&/' mine/xen/arch/x86/domain.c
    sed -i 's/^    case VMEXIT_MONITOR:/    case VMEXIT_MINE:\n&/' mine/xen/arch/x86/hvm/svm/svm.c
    cat "$STOCK/xen/arch/x86/smp.c" >>mine/xen/arch/x86/smp.c
    run -1 prepare --src mine
    [[ $output == *charge*'x86/domain.c: hunk #2: no place fits'*'before: set_current(next);'* ]]
    [[ $output == *hide*'svm.c: hunk #1: no place'*'smp.c: hunk #1: several places'*'make patches'* ]]
    [ ! -e out ]
    run -2 make -C "$ROOT" patches BUILD="$PWD/build" XEN_SRC="$PWD/mine"
    [[ $output == *x86/domain.c*svm.c*smp.c* ]]
    [ ! -e build/patches ]
}

@test "a later Xen needs no option, and may lack Xenoprof and the documentation's lines" {
    cp -r "$STOCK" mine
    sed -i 's/^\(export XEN_SUBVERSION *= \)17/\125/' mine/xen/Makefile
    sed -i 's/^    ASSERT(prev != next);/&\n    mine();/; s/^    if ( (per_cpu(curr_vcpu, cpu) == next) ||/& mine() ||/' \
        mine/xen/arch/x86/domain.c
    rm mine/xen/common/xenoprof.c
    echo rewritten >mine/docs/misc/xen-command-line.pandoc
    run -0 prepare --src mine
    [ "$output" = '' ]
    grep -x 'Release: 4.25' out/origin
    grep -A2 'xcmiss_switch(' out/xen/arch/x86/domain.c | grep set_current

    run -0 make -C "$ROOT" patches BUILD="$PWD/build" XEN_SRC="$PWD/mine"
    [[ $output == *-docs-*'is left out'* ]]
    cd mine
    git init -q && git add -f . && as_user commit -qm mine
    as_user am ../build/patches/4.25/*.patch
    diff -r -x .config xen ../out/xen
}

@test "a patch that does not fit, or is damaged, is refused with the reason" {
    pair "$STOCK" $CREDIT
    change_weight b/$CREDIT
    make_patch >good
    refused() {
        run -1 prepare --patch bad
        [[ $output == *"$1"* ]]
    }
    run -1 prepare --patch missing
    [[ $output == *"cannot read the patch 'missing'" ]]
    sed '5s/$/ other context/' good >bad && refused "$CREDIT: the hunk at line"
    [[ $output == *'another release'*XEN_SRC* ]]
    sed 's,sched/credit.c,sched_credit.c,' good >bad && refused 'Xen 4.13 or older'
    sed 's/credit.c/nothing.c/' good >bad && refused 'nothing.c: no such file'
    sed "s,[ab]/$CREDIT,domain.c," good >bad && refused 'could be in any of'
    head -n -2 good >bad && refused 'in the middle of a hunk'
    { cat good && echo '+added by hand'; } >bad && refused 'past the end of a hunk'
    { cat good && printf ' context\n\n+added by hand\n'; } >bad && refused "'+added by hand', lies past"
    { cat good && sed -n '/^@@/,$ s/^/ /p' good; } >bad && refused 'is indented'
    sed '/^+#/ p' good >bad && refused 'longer than'
    sed -i '100a /* mine */' b/$CREDIT
    diff -U0 {a,b}/$CREDIT >bad || refused 'no context'
    sed 's/$/ /' good >bad && refused 'ends in spaces'
    iconv -t UTF-16 good >bad && refused 'save it as UTF-8'
    : >bad && refused 'no unified diff'
    printf -- '--- /dev/null\n+++ b/xen/common/../../../escaped\n@@ -0,0 +1 @@\n+x\n' >bad
    refused 'invalid path'
}

@test "a user's built tree gives its uncommitted edits and nothing else, and is only read" {
    cp -r "$STOCK" 'my xen'
    (
        cd 'my xen/xen'
        change_weight ../$CREDIT
        mkdir include/generated
        echo stale | tee common/sched/{credit.o,.credit.o.cmd,credit.c~} xen xen-syms .config \
            include/generated/autoconf.h include/xen/compile.h arch/x86/include/asm/asm-offsets.h
        ln -s . source
    )
    before=$(fingerprint 'my xen')
    run -0 prepare --src 'my xen'
    [[ $output == *'.config is not used'* ]]
    expect_only_weight_changed
    [ "$(fingerprint 'my xen')" = "$before" ]
}

@test "a build from a git tree records its commit, its own commits and its uncommitted edits" {
    cp -r "$STOCK" mine
    cd mine
    printf 'M:\tA Maintainer <maintainer@localhost>\n' >MAINTAINERS
    git init -q && git add -f . && as_user commit -qm root
    GIT_COMMITTER_EMAIL=maintainer@localhost as_user commit -q --allow-empty -m upstream
    upstream=$(git rev-parse HEAD)
    change_weight $CREDIT
    as_user commit -qam 'Raise the weight'
    echo '/* edited */' >>$CREDIT
    echo '/* new */' | tee xen/common/sched/mine.c >xen/common/sched/mine.o
    cd "$BATS_TEST_TMPDIR"
    before=$(fingerprint mine)
    prepare --src mine
    [ "$(fingerprint mine)" = "$before" ]
    grep -x "Commit: $(git -C mine rev-parse HEAD) (Raise the weight)" out/origin
    grep -x "Base: Xen 4\.17\..* at $upstream" out/origin
    mv out from-tree
    prepare --patch from-tree/changes.patch
    diff -r {from-tree,out}/xen
    grep -q new out/xen/common/sched/mine.c
}

@test "a user's tree may hold the series already" {
    cp -r "$BASE" mine
    rm mine/xen/.config
    change_weight mine/$CREDIT
    prepare --src mine/xen
    expect_only_weight_changed
    run -1 prepare --src mine --stock
    [[ $output == *'already holds the series'* ]]
}

@test "a tree that is too old, or none of Xen's, is refused" {
    mkdir -p mine/xen
    touch mine/Config.mk
    printf 'export XEN_VERSION = 4\nexport XEN_SUBVERSION = 9\n' >mine/xen/Makefile
    run -1 prepare --src mine
    [[ $output == *'is Xen 4.9, and the series needs 4.17 or later' ]]
    run -1 prepare --src .
    [[ $output == *'no Xen source tree'* ]]
}

@test "a config is taken as typed, and can turn our options off" {
    printf '\xef\xbb\xbf# mine\r\n\r\n CONFIG_NR_CPUS = 64 \r\n# CONFIG_XCMISS_GUEST is not set\r\nconfig_livepatch=N' >'my config'
    prepare --config 'my config'
    [ "$(tail -n 3 out/xen/.config | xargs)" = 'CONFIG_NR_CPUS=64 CONFIG_XCMISS_GUEST=n CONFIG_LIVEPATCH=n' ]
    grep -qx CONFIG_XCMISS=y out/xen/.config
    printf '# Linux/x86 6.1.0 Kernel Configuration\nCONFIG_XEN=y\n' >linux
    run -1 prepare --config linux
    [[ $output == *'configures Linux, not Xen'* ]]
    printf 'CONFIG_HVM=y\nsched=credit\n' >typo
    run -1 prepare --config typo
    [[ $output == *'line 2'* ]]
}

@test "make xen takes its variables as text" {
    for name in ../up a/b . -rf 'two words' "x; touch $PWD/ran" "\$(shell touch $PWD/ran)" "\`touch $PWD/ran\`"; do
        run -2 make -C "$ROOT" xen BUILD="$PWD/build" NAME="$name"
        [[ $output == *'NAME must be'* ]]
    done
    [ ! -e ran ]
    [ ! -e build ]
    echo junk >"it's mine.patch"
    echo junk >'my 1.patch'
    run -2 make -C "$ROOT" xen BUILD="$PWD/build" PATCH="$PWD/it's mine.patch"
    [[ $output == *"cannot use $PWD/it's mine.patch"* ]]
    run -2 make -C "$ROOT" xen BUILD="$PWD/build" PATCH="'$PWD/my *.patch' $PWD/my*"
    [[ $output == *"cannot use $PWD/my 1.patch"* ]]
    run -2 make -C "$ROOT" xen BUILD="$PWD/build" XEN_RELEASE=3.0
    [[ $output == *"no Xen '3.0'"*XEN_SRC* ]]
    [ -z "$(ls -A build/xen)" ]
}

@test "git am takes what make patches exports, and gives the tree that we build" {
    make -C "$ROOT" patches BUILD="$PWD/build" XEN_RELEASE=4.17
    cp -r "$STOCK" xen
    cd xen
    git init -q
    git add -f .
    as_user commit -qm stock
    as_user am --whitespace=error ../build/patches/4.17/*.patch
    diff -r -x .git -x .config -x origin -x changes.patch -x docs . "$BASE"
    grep -q '^### xcmiss' docs/misc/xen-command-line.pandoc
    grep -q '^Subject: .PATCH 00/' ../build/patches/4.17/0000-cover-letter.txt
    [ "$(git rev-list --count HEAD)" = $(($(grep -c '^[^#]' "$SERIES/series") + 1)) ]
    [[ $(git log --format=%B) != *Adds:* ]]
}

@test "the series survives checkout, an edit and save" {
    cp -r "$SERIES" patches
    export XCMISS_PATCHES=$PWD/patches
    "$ROOT/tools/xen/series" checkout 4.17 'my xen'
    change_weight "my xen/$CREDIT"
    run -1 "$ROOT/tools/xen/series" save 4.17 'my xen'
    [[ $output == *uncommitted* ]]
    as_user -C 'my xen' commit -qam 'xen/sched: Raise the weight'
    "$ROOT/tools/xen/series" save 4.17 'my xen'
    # Line numbers move with each update of Debian's.
    diff <(cat "$SERIES"/0*.patch | grep -v '^@@') <(sed '$d' patches/series | (cd patches && xargs cat) | grep -v '^@@')
    [[ $(tail -n 1 patches/series) == 00??-xen-sched-raise-the-weight.patch ]]
    prepare
    expect_only_weight_changed

    # Saving never undoes an edit that was made in xen-patches/src meanwhile.
    header=xen/include/public/xcmiss.h
    echo '/* there */' >>patches/src/$header
    "$ROOT/tools/xen/series" save 4.17 'my xen'
    echo '/* here */' >>"my xen/$header"
    as_user -C 'my xen' commit -qam 'Edit the header'
    run -1 "$ROOT/tools/xen/series" save 4.17 'my xen'
    [[ $output == *'has changed both'* ]]
    [ "$(tail -n 1 patches/src/$header)" = '/* there */' ]
}
