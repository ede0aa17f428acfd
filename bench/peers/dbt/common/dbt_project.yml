# The files of `common` and those of one other folder make a project.
name: bench
profile: bench

flags:
  send_anonymous_usage_stats: false
  version_check: false

models:
  bench:
    +materialized: table
