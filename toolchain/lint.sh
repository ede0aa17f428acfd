# The formatters and linters. clang-tidy needs clang's builtin headers, and MariaDB's for the example.
conda_install clang-tools=22.1.0 clang-22=22.1.0 mariadb-connector-c=3.4.8 python=3.13.16 pip=26.2.1
pip_install mypy==2.3.0 ruff==0.16.9
