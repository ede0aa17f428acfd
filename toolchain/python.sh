# Python, with what the package and its tests import.
conda_install python=3.13.16 pip=26.2.1 pytest=9.1.1 pytest-xdist=3.8.0 pyyaml=6.0.3 jsonschema=4.26.0
pip_install boto3==1.45.11 pandas==3.1.2 pandas-stubs==3.1.2.261202 polars==2.2.0 pyarrow==27.0.0 \
  pydantic==2.14.4
