# Shared by the server scripts. Downloads are kept in STACK_DIR.
stack=${STACK_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/lakeline-test-stack}

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# Prints the first program of that name on PATH, other than the calling script, which may share it.
find_on_path() {
  local candidate
  while read -r candidate; do
    if ! [ "$candidate" -ef "$0" ]; then
      echo "$candidate"
      return
    fi
  done < <(type -aP "$1" || true)
}

# conda_install PREFIX PACKAGE... A marker file tells a finished install from an interrupted one.
conda_install() {
  local prefix=$1
  shift
  mkdir -p "$(dirname "$prefix")"
  (
    if command -v flock >/dev/null; then flock 9; fi
    if ! [ -f "$prefix/.installed" ]; then
      rm -rf "$prefix"
      micromamba create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2
      touch "$prefix/.installed"
    fi
  ) 9>"$prefix.lock"
}
