"""Choose the ensemble's settings by held-out error.

`selection` runs the steps in order: `bank` proposes kernels, some with `column_weights`; `ridges`
tunes each member; `stacking` weighs the members; and last the coupling is tried.
"""
