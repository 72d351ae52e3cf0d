"""What makes a solver a scikit-learn estimator: checks, labels, folds and calibration."""
