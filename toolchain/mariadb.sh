# MariaDB's client library and server, for the tests of examples/mariadb.
conda_install mariadb-connector-c=3.4.8
unpack_from_debian mariadb-{server,client}-core libaio1 libedit2 libmariadb3 libncurses6 libnuma1 libssl3 liburing2
