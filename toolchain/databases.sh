# PostgreSQL's server and client, and DuckDB's client.
conda_install postgresql=18.6 duckdb-cli=1.5.1
