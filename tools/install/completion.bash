# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Bash completion for xcmiss. Commands, options and choices come from the program's own --help.

# Offers the lines of standard input that begin with $1, after the prefix $2. `compgen -W` would
# expand them, and a domain's name is anyone's text.
_xcmiss_offer() {
    local word
    while IFS= read -r word; do
        [[ $word && $word == "$1"* ]] || continue
        printf -v word %q "$word"
        COMPREPLY+=("${2-}$word")
    done
}

_xcmiss_domains() { xl list 2>/dev/null | sed -E '1d; s/( +[^ ]+){5} *$//'; }

_xcmiss_events() {
    "$1" list --format csv 2>/dev/null | sed -nE '1d; /^([^,"]*|"[^"]*"),([^,"]*|"[^"]*"),[^,]*,,/d; s/,.*//p'
}

# _xcmiss_value PROGRAM ARGUMENT WORD: ARGUMENT is what --help calls the option's value.
_xcmiss_value() {
    case $2 in
    *'|'*) _xcmiss_offer "$3" <<<"${2//|/$'\n'}" ;;
    EVENT | EVENTS) _xcmiss_offer "${3##*,}" "${3%"${3##*,}"}" < <(_xcmiss_events "$1") ;;
    GLOB | DOMAIN) _xcmiss_offer "$3" < <(_xcmiss_domains) ;;
    DIR) compopt -o dirnames 2>/dev/null ;;
    *FILE* | *PATH*) compopt -o default 2>/dev/null ;;
    esac
}

# _xcmiss_operand COMMAND HELP WORD
_xcmiss_operand() {
    local synopsis=${2%%$'\n'*} action
    synopsis=${synopsis//'[OPTION...]'/}
    if [[ $1 == boot ]]; then
        action=$(printf '%s\n' "${COMP_WORDS[@]:2:COMP_CWORD-2}" | grep -xEm1 'add|once|status|refresh|remove')
        case $action in
        '') _xcmiss_offer "$3" < <(printf '%s\n' add once status refresh remove) ;;
        add) compopt -o dirnames 2>/dev/null ;;
        once | remove) _xcmiss_offer "$3" < <(command ls /boot/xcmiss 2>/dev/null) ;;
        esac
    elif [[ $synopsis == *DOMAIN* ]]; then
        _xcmiss_offer "$3" < <(_xcmiss_domains)
    elif [[ $synopsis =~ FILE|SIDE|RECORDING ]]; then
        compopt -o default 2>/dev/null
    fi
}

_xcmiss() {
    local program=${1/#\~\//$HOME/} word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}
    local help argument='' i
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _xcmiss_offer "$word" < <("$program" --help 2>/dev/null | sed -nE 's/^  ([a-z-]+) .*/\1/p'
            printf '%s\n' --help --version)
        return 0
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then _command_offset $((i + 1)); fi
        return 0
    done
    [[ ${COMP_WORDS[1]} =~ ^[a-z][a-z-]*$ ]] || return 0
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return 0

    # Bash splits --format=json into three words.
    [[ $word != = ]] || word=''
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ $option =~ ^--?[[:alnum:]][[:alnum:]-]*$ ]]; then
        argument=$(sed -nE "/^Options:/,\$ s/^ +($option, --[^ ]+|(-., )?$option) ([^ ]+).*/\\3/p" <<<"$help")
    fi
    if [[ $argument ]]; then
        _xcmiss_value "$program" "$argument" "$word"
    elif [[ $word == -* ]]; then
        _xcmiss_offer "$word" < <(sed -nE '/^Options:/,$ s/^  (-., |    )(--[^ ]+).*/\2/p' <<<"$help")
    else
        _xcmiss_operand "${COMP_WORDS[1]}" "$help" "$word"
    fi
    return 0
}

complete -F _xcmiss xcmiss
