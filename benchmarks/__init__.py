"""Run each from a checkout, as `python -m benchmarks.NAME`, or all that time something as `python -m benchmarks`."""

import os

# Set before NumPy loads, and inherited by workers and by R: every side gets one BLAS thread.
os.environ.update(dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1"))
