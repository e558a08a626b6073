import os

# The matrices here are small, and BLAS threads that wait for each other only slow them down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
