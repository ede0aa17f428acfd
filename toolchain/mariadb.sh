# MariaDB's client library and server, for the tests of examples/mariadb.
# conda-forge has no server. Debian's packages are unpacked, not installed, so this needs no root.
command -v apt-get >/dev/null ||
  die "the tests of examples/mariadb take their server from Debian 12's packages, and so need apt-get."
conda_install mariadb-connector-c=3.4.8
mkdir -p lists/partial cache
apt=(apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update 2>update.log || die "$(cat update.log)"
"${apt[@]}" download mariadb-{server,client}-core libaio1 libedit2 libmariadb3 libncurses6 libnuma1 libssl3 \
  liburing2 || die "apt lacks one of MariaDB's packages. Debian 12 carries them."
for package in ./*.deb; do dpkg-deb --extract "$package" "$prefix/server"; done
