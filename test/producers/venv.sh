# Sourced by the producers. `ensure_venv NAME PACKAGE...` sets $cache and puts NAME's Python first on PATH.
ensure_venv() {
  cache=${PRODUCER_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/lakeline/producers}/$1
  shift
  if [ "$(cat "$cache/venv/installed" 2>/dev/null)" != "$*" ]; then
    python3 -m venv --clear "$cache/venv"
    "$cache/venv/bin/pip" install --quiet --disable-pip-version-check --no-compile "$@" >&2
    echo "$*" >"$cache/venv/installed"
  fi
  PATH=$cache/venv/bin:$PATH
}
