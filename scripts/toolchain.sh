# Sourced by ./dev. Installs the compiler, libraries and test servers, and puts them on PATH.
# shellcheck shell=bash

duckdb_source=duckdb-1.5.1
duckdb_source_sha256=b370d1620a34a4538ef66524fcee9de8171fa263c701036a92bc0b4c1f2f9c6d

die() {
  printf 'dev: %s\n' "$@" >&2
  exit 1
}

# The tools live outside the clone: conda's compilers break under a path with spaces, and root's
# test PostgreSQL runs as `nobody`, who cannot read root's home.
tools_home() {
  if [[ -n ${PACTLINE_TOOLS:-} ]]; then
    echo "$PACTLINE_TOOLS"
  elif ((EUID == 0)); then
    echo /var/cache/pactline
  else
    echo "${XDG_CACHE_HOME:-$HOME/.cache}/pactline"
  fi
}

create_environment() {
  local manager
  for manager in micromamba mamba conda; do
    if command -v $manager >/dev/null; then
      CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
        $manager env create --quiet --prefix "$1" --file "$root/environment.yml"
      return
    fi
  done
  die "this needs micromamba, mamba or conda on PATH." \
    "To get one, see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
}

# conda-forge's libduckdb has no header, so take it from DuckDB's own source package.
install_duckdb_header() {
  "$1/bin/python" -m pip download --quiet --no-deps --no-binary duckdb "${duckdb_source/-/==}"
  sha256sum --check --quiet <<<"$duckdb_source_sha256  $duckdb_source.tar.gz"
  tar -xzOf $duckdb_source.tar.gz $duckdb_source/external/duckdb/src/include/duckdb.h \
    >"$1/include/duckdb.h"
}

# Debian's packages are unpacked, not installed, so this needs no root.
unpack_from_debian() {
  local into=$1 package
  command -v apt-get >/dev/null || die "libpg_query comes from Debian 12's packages: this needs apt-get."
  mkdir -p lists/partial cache
  local apt=(apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache"
    -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update 2>update.log || die "$(cat update.log)"
  "${apt[@]}" download "${@:2}" || die "apt lacks one of: ${*:2}. Debian 12 carries them."
  for package in ./*.deb; do dpkg-deb --extract "$package" "$into" && rm "$package"; done
}

# conda-forge has neither libpg_query nor a MariaDB server.
install_sql_parser() {
  unpack_from_debian debian 'libpg-query-dev=15-*' libprotobuf-c-dev
  cp -r debian/usr/include/{pg_query.h,pg_query,protobuf-c} "$1/include/"
  cp debian/usr/lib/*/{libpg_query.a,libprotobuf-c.a} "$1/lib/"
  install -D debian/usr/share/doc/libpg-query-dev/copyright "$1/licences/libpg_query/copyright"
  install -D debian/usr/share/doc/libprotobuf-c-dev/copyright "$1/licences/protobuf-c/copyright"
}

install_mariadb() {
  unpack_from_debian "$1/mariadb" mariadb-{server,client}-core \
    libaio1 libedit2 libmariadb3 libncurses6 libnuma1 libssl3 liburing2
}

# The stable ABI of nanobind starts at Python 3.12, so 3.11 gets a module of its own.
install_old_python_headers() {
  unpack_from_debian debian libpython3.11-dev
  cp -r debian/usr/include/python3.11 "$1/include/"
  cp debian/usr/include/*-linux-gnu/python3.11/pyconfig.h "$1/include/python3.11/"
}

# They are only in the package cache, which may be gone by the time of `./dev package`.
keep_licences() {
  "$1/bin/python" - "$1" <<'PYTHON'
import json, pathlib, shutil, sys
prefix = pathlib.Path(sys.argv[1])
for record in prefix.glob("conda-meta/*.json"):
    package = json.loads(record.read_text())
    texts = pathlib.Path(package["extracted_package_dir"], "info/licenses")
    if texts.is_dir():
        shutil.copytree(texts, prefix / "licences" / package["name"])
PYTHON
}

install_tools() (
  echo "dev: installing the toolchain in $1" >&2
  umask 022
  rm -rf "$1"
  downloads=$(mktemp -d)
  trap 'rm -rf "$downloads"' EXIT
  cd "$downloads"
  create_environment "$1"
  "$1/bin/python" -m pip install --quiet --root-user-action=ignore -r "$root/requirements-dev.txt"
  install_duckdb_header "$1"
  install_sql_parser "$1"
  install_mariadb "$1"
  install_old_python_headers "$1"
  keep_licences "$1"
  touch "$1/.complete"
) >&2

use_tools() {
  local home recipe
  home=$(tools_home)
  [[ $home != *[[:space:]]* ]] || die "set PACTLINE_TOOLS to a folder whose path has no spaces."
  recipe=$(cat "$root"/{environment.yml,requirements-dev.txt,scripts/toolchain.sh} | sha256sum)
  export PACTLINE_PREFIX=$home/env-${recipe:0:12}
  mkdir -p "$home"
  (
    flock 9
    [[ -e $PACTLINE_PREFIX/.complete ]] || install_tools "$PACTLINE_PREFIX"
  ) 9>"$home/install.lock"
  export PATH=$PACTLINE_PREFIX/bin:$PATH
  CXX=$PACTLINE_PREFIX/bin/$(uname -m)-conda-linux-gnu-g++
  export CXX CCACHE_DIR=$home/ccache CCACHE_BASEDIR=$root
}
