"""Numerical tools that both models use: checks, numba, LAPACK, sums, threads and memory."""
