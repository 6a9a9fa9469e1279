# Completion of catscope for bash. The program itself says what may come next.

_catscope() {
    local typed=$2 choice
    COMPREPLY=()
    while IFS= read -r choice; do
        case $choice in
        "<command> $COMP_CWORD")
            compopt -o filenames 2>/dev/null
            mapfile -t COMPREPLY < <(compgen -c -- "$typed")
            ;;
        "<files>" | "<command> "*)
            # Readline knows best how to quote names, but looks for them only if we offer nothing.
            compopt -o default 2>/dev/null
            if ((${#COMPREPLY[@]})); then
                compopt -o filenames 2>/dev/null
                mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$typed")
            fi
            ;;
        "$typed"*) COMPREPLY+=("$choice") ;;
        esac
    done < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$typed" 2>/dev/null)
}

complete -F _catscope catscope
