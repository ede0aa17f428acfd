#!/usr/bin/env bash
# Each name in this folder is a link to this script. It installs the toolsets that the program of that
# name needs, and then runs the program with those on PATH.
set -euo pipefail
root=$(cd "${0%/*}/../.." && pwd)
# shellcheck source=scripts/toolchain.sh
source "$root/scripts/toolchain.sh"
choose_tools_home

name=${0##*/}
case "$name ${1:-} ${2:-}" in
  # Root's tests start PostgreSQL as `nobody`, who could not install it.
  pytest\ * | python*\ -m\ pytest) use_test_tools ;;
  python*) use_toolset python ;;
  clang-* | mypy\ * | ruff\ *) use_toolset lint ;;
  weed\ *) use_toolset s3 ;;
  *) use_toolset databases ;;
esac
exec "$name" "$@"
