# Sourced by ./dev and .ci/run.
# shellcheck shell=bash

# Runs a command, and then prints how long it took. The servers of tests are not in its CPU time.
stage() {
  local TIMEFORMAT="== $1: %0R s, with %0U s of user and %0S s of system CPU"
  time ("${@:2}")
}
