"""The sweep of `coupled.py`, with each kernel factorised once in place of once a sweep.

`fast` is the entry point. `exact` updates the members on the factors of `factorisation`, which
uses `low_rank` where it can. `nystroem` approximates every kernel on a few landmarks.
"""
