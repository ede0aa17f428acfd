# The oldest PostgreSQL that Pactline supports. conda-forge builds it without ICU, which the tests need.
unpack_from_debian postgresql-15 libicu72 libldap-2.5-0 libllvm14 libpq5 libsasl2-2 libssl3 libxml2 libxslt1.1 libz3-4 \
  libedit2
mkdir "$prefix/bin"
for program in initdb pg_ctl; do
  cat >"$prefix/bin/$program" <<SCRIPT
#!/bin/sh
LD_LIBRARY_PATH=$prefix/debian/usr/lib/x86_64-linux-gnu exec $prefix/debian/usr/lib/postgresql/15/bin/$program "\$@"
SCRIPT
  chmod +x "$prefix/bin/$program"
done
