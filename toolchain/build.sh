# The compiler and the libraries: all that the program and the Python module need to build.

# conda-forge's libduckdb has no header, so take it from DuckDB's own source package.
install_duckdb_header() {
  local version=1.5.1 sha256=b370d1620a34a4538ef66524fcee9de8171fa263c701036a92bc0b4c1f2f9c6d
  "$prefix/bin/python" -I -m pip download --quiet --disable-pip-version-check --no-deps \
    --no-binary duckdb duckdb==$version
  sha256sum --check --quiet <<<"$sha256  duckdb-$version.tar.gz"
  tar -xzOf duckdb-$version.tar.gz duckdb-$version/external/duckdb/src/include/duckdb.h \
    >"$prefix/include/duckdb.h"
}

# conda-forge lacks libpg_query, whose makers publish its C source in a Rust crate. Cargo only
# downloads that, and is then thrown away.
unpack_sql_parser() {
  local version=18.1.0 sha256=457bfe74085c505ecaf5468416450969e2e52a66d26bc1a4b2f6944a2daee73f
  prefix=$PWD/rust conda_install --no-deps rust=1.96.0
  PATH=$PWD/rust/bin:$PATH LD_LIBRARY_PATH=$prefix/lib CARGO_HOME=$PWD/cargo \
    cargo info --quiet pg_query@$version >/dev/null
  mv cargo/registry/cache/*/pg_query-$version.crate .
  sha256sum --check --quiet <<<"$sha256  pg_query-$version.crate"
  tar -xzf pg_query-$version.crate --strip-components=1 pg_query-$version/libpg_query
}

# The parser gives its tree as protobuf, which the binder reads through protobuf-c's plain structs.
install_sql_parser() (
  cd libpg_query
  PATH=$prefix/bin:$PATH
  protoc --proto_path=protobuf --c_out=protobuf pg_query.proto
  local sources=(src/pg_query{,_parse,_scan,_outfuncs_json,_outfuncs_protobuf}.c src/postgres/*.c
    protobuf/*.c vendor/upb/upb.c vendor/upb/third_party/utf8_range/utf8_range.c)
  local folders=(. vendor/upb{,/third_party/utf8_range} src/include src/postgres/include "$prefix/include")
  printf '%s\n' "${sources[@]}" | xargs -n 1 -P "$(nproc)" x86_64-conda-linux-gnu-gcc -c -O2 -fPIC -w \
    -std=gnu17 -DNDEBUG -fno-strict-aliasing -fwrapv -ffunction-sections -fdata-sections "${folders[@]/#/-I}"
  x86_64-conda-linux-gnu-ar rcs "$prefix/lib/libpg_query.a" ./*.o
  cp pg_query.h pg_query_scan_tokens.h postgres_deparse.h "$prefix/include/"
  install -D -m 644 protobuf/pg_query.pb-c.h "$prefix/include/pg_query/pg_query.pb-c.h"

  # The crate has the notices but not the texts that they name: PostgreSQL's and Protocol Buffers'.
  local licences=$prefix/licences
  mkdir "$licences/libpg_query"
  sed -n '/^## License/,$p' README.md >"$licences/libpg_query/NOTICE.md"
  cp "$licences"/libpq/* "$licences"/libprotobuf/* "$licences/libpg_query/"
)

package_manager env create --prefix "$prefix" --file "$root/environment.yml"
keep_licences
pip_install nanobind==3.1.0
install_duckdb_header
unpack_sql_parser
install_sql_parser
