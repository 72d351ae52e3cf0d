"""The sparse ELM paper: its protocol, methods, printed algorithm, experiments and report."""
