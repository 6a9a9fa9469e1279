# Installs the platforms' packages. What is already there is reused.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/catscope-platforms

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif id -Gn | grep -qwE 'sudo|wheel|admin'; then
        sudo "$@"
    else
        echo "check-platforms: ask an administrator to run: $*" >&2
        return 1
    fi
}

# Usage: install_debian PACKAGE...
install_debian() {
    local name missing=()
    for name; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] ||
            missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    as_root bash tests/platforms/apt_install.sh "${missing[@]}"
}

# Usage: install_conda NAME PACKAGE...
# Sets $prefix. A prefix is made again if it was left unfinished, or was made for other packages.
install_conda() {
    prefix=$cache/$1
    shift
    [[ $(cat "$prefix/packages" 2>/dev/null) != "$*" ]] || return 0
    echo "Installing $* in $prefix"
    rm -rf "$prefix"
    "${CONDA:-micromamba}" create -y -q -p "$prefix" --override-channels -c conda-forge "$@"
    echo "$*" >"$prefix/packages"
}
