# An S3 server.
conda_install seaweedfs=4.18
