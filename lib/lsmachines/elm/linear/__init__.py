"""The ℓ2-ℓ½ model with a table's own scaled columns in place of the hidden nodes.

designs.py     the least-squares problem of one fold, without a copy of a wide table
tuning.py      the regularisation path, and the choice of a point on it
terms.py       from the features' weights to a coefficient for each of the table's columns
estimators.py  the two scikit-learn estimators
"""
