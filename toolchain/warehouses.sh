# Spark, the emulators of Snowflake and BigQuery, and their drivers. Spark also needs Java on PATH.
conda_install python=3.13.16 pip=26.2.1
pip_install -r /dev/stdin <<EOF
adbc-driver-bigquery==1.11.0
adbc-driver-manager==1.13.0
adbc-driver-snowflake==1.11.0
adbc-driver-spark==0.3.0
bqemulator==1.3.0
duckdb==2.0.1
fakesnow==0.12.1
pandas==3.1.2
pyarrow==27.0.0
# Delta 4.2.0 cannot ALTER TABLE on 4.1.4, which lacks a class that it needs.
pyspark==4.1.1
pytest==9.1.1
pytest-xdist==3.8.0
pyyaml==6.0.3
snowflake-connector-python==4.8.1
sqlglot==30.22.0
uvicorn==0.58.0
EOF
