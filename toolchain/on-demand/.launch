#!/usr/bin/env bash
# Each name in this folder is a link to this script. It installs the toolset that has the program of
# that name, and then runs the program.
set -euo pipefail
name=${0##*/}
case $name in
  clang-format | clang-tidy | mypy | ruff) toolset=lint ;;
  weed) toolset=s3 ;;
  *) toolset=test ;;
esac
prefix=$("${0%/*}/../../dev" install $toolset)
exec "$prefix/bin/$name" "$@"
