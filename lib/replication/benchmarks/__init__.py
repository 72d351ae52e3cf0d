"""Speed and accuracy beside other solvers. The peers need the `peers` extra."""
