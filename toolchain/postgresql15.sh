# The oldest PostgreSQL that Pactline is tested against.
conda_install postgresql=15.18
