# Bash completion for recon. Options, keys and keywords come from `recon --help`, so they match the installed program.

_recon_paths() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -f -- "$1")
}

_recon_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# Completes $2, the start of SECTION.KEY=VALUE, from the help text $1.
_recon_assignment() {
    local help=$1 key=${2%%=*} value=${2#*=} takes
    if [[ $2 != *=* ]]; then
        compopt -o nospace 2>/dev/null
        _recon_words "$(sed -n 's/^  \([a-z]*\.[a-z_]*\)\( = .*\)\{0,1\}$/\1=/p' <<<"$help")" "$2"
        return
    fi
    takes=$(awk -v key="$key" '/^  [a-z]/ { ours = $1 == key } ours && sub(/^ *Takes /, "")' <<<"$help")
    if [[ $takes == *'a path'* ]]; then
        _recon_paths "$value"
        return
    fi
    # The keywords are the single words that lead the description: "middle, all, one number, or ...".
    takes=${takes%.}
    _recon_words "$(tr ',' '\n' <<<"${takes// or /, }" | awk 'NF > 1 { exit } NF')" "${value##*,}"
    if [[ $value == *,* ]]; then COMPREPLY=("${COMPREPLY[@]/#/${value%,*},}"); fi
}

_recon() {
    # Bash cuts COMP_WORDS at every =, so the words are taken from the line itself.
    local line=${COMP_LINE:0:COMP_POINT} word option help
    word=${line##*[[:space:]]}
    line=${line%"$word"}
    line=${line%"${line##*[![:space:]]}"}
    option=${line##*[[:space:]]}
    if [[ $word == --*=* ]]; then option=${word%%=*} word=${word#*=}; fi
    help=$("${1/#\~/$HOME}" --help 2>/dev/null)
    case $option/$word in
    --set/* | --sweep/*) _recon_assignment "$help" "$word" ;;
    --shard/*) _recon_words 'auto array' "$word" ;;
    "$option"/-*) _recon_words "$(sed -n 's/^  \(--[a-z-]*\) .*/\1/p' <<<"$help")" "$word" ;;
    *) _recon_paths "${2#=}" ;;
    esac
}

complete -F _recon recon
