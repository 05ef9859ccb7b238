# Bash completion for fencepost. Commands, options and their choices are read from its help.
# shellcheck shell=bash

_fencepost() {
    local word=$2 previous=$3 help words='' argument
    help=$("$1" help "${COMP_WORDS[@]:1:COMP_CWORD > 1}" 2>/dev/null)
    if ((COMP_CWORD == 1)) || [[ $previous == help ]]; then
        words="$(sed -n 's/^  \([a-z]*\)  *[A-Z].*/\1/p' <<<"$("$1" help)") help --help --version"
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        [[ $previous == -- ]] && words=$(compgen -c -- "$word")
    elif [[ $word == -* ]]; then
        words=$(sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p' <<<"$help")
    else
        # Bash splits --format=text into three words.
        [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
        [[ $previous == --+([a-z-]) ]] && argument=$(sed -n "s/^  \(-., \|    \)$previous \([^ ]*|[^ ]*\).*/\2/p" <<<"$help")
        words=${argument//|/ }
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _fencepost fencepost
