"""The coupled LS-SVM paper: its protocol, methods, printed updates, experiments and report."""
