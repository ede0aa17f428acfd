# The standards' own validators, and a driver for Chromium.
conda_install python=3.13.16 pip=26.2.1
pip_install -r /dev/stdin <<EOF
datacontract-cli==1.2.8
dpcs==0.13.1
dtcs==0.13.0
jsonschema[format-nongpl]==4.26.0
playwright==1.66.1
pytest==9.1.1
EOF
