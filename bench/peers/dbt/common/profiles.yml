bench:
  target: duckdb
  outputs:
    postgresql:
      type: postgres
      host: 127.0.0.1
      port: "{{ env_var('WAREHOUSE_PORT') | as_number }}"
      user: postgres
      password: ""
      dbname: "{{ env_var('WAREHOUSE_NAME') }}"
      schema: public
      threads: 4
    duckdb:
      type: duckdb
      path: "{{ env_var('WAREHOUSE_FILE') }}"
      config_options: {autoinstall_known_extensions: false}
      threads: 4
