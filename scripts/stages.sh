# Sourced by ./dev and .ci/run.
# shellcheck shell=bash

# Runs a command, and then prints how long it took. The servers of tests are not in its CPU time.
stage() {
  local TIMEFORMAT="== $1: %0R s, with %0U s of user and %0S s of system CPU"
  time ("${@:2}")
}

declare -A process_of output_of

# `start FUNCTION ARGS...` runs it in the background, in a process group of its own. `finish FUNCTION`
# waits for it, and prints its output.
start() {
  output_of[$1]=$(mktemp)
  set -m
  ("$@") </dev/null >"${output_of[$1]}" 2>&1 &
  set +m
  process_of[$1]=$!
}

finish() {
  local status=0
  wait "${process_of[$1]}" || status=$?
  unset "process_of[$1]"
  cat "${output_of[$1]}"
  rm "${output_of[$1]}"
  return $status
}

# For the trap on EXIT. After a failure, the output of what ran in the background may say more.
stop_unfinished() {
  for name in "${!process_of[@]}"; do
    kill -INT -- "-${process_of[$name]}" 2>/dev/null || true
    finish "$name" || true
  done
}
