# What makes the archive and the wheel. nanobind's stable ABI starts at Python 3.12, so the wheel
# has a second module for 3.11, which is built with the headers of this Python.
conda_install python=3.11.17 pip=26.2.1 patchelf=0.19.2
pip_install auditwheel==6.8.2 scikit-build-core==1.2.1
