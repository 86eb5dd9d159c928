# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Assertions on what doctor wrote in the lab.

# doctor_says BOOT CHECK VERDICT REGEX [FILE]: some finding's detail and cure match.
doctor_says() {
    # shellcheck disable=SC2016 # jq's variables
    lab_assert "$1" "${5:-doctor.json}" --arg check "$2" --arg verdict "$3" --arg words "$4" \
        'any(.checks[]; .check == $check and .verdict == $verdict and
            ("\(.detail) -> \(.cure)" | test($words)))'
}

# doctor_passes BOOT: with a self-test that left nothing out.
doctor_passes() {
    lab_assert "$1" doctor.status '. == 0'
    lab_assert "$1" doctor.json '.ok, (.self_test.readings | length >= 4, .[].ok),
        (.checks[] | select(.check == "self-test") | .verdict == "ok")'
}

# doctor_fails BOOT CHECK REGEX: that check alone.
doctor_fails() {
    lab_assert "$1" doctor.status '. == 1'
    lab_assert "$1" doctor.json '[.checks[] | select(.verdict == "failed")] | length == 1'
    doctor_says "$1" "$2" failed "$3"
}
