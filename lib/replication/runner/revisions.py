"""Raise one of these when a change alters a solver's answers; its trials are then run again."""

ELM_SOLVER = 1
LSSVM_SOLVER = 1
ELM_TUNING = 4
LSSVM_TUNING = 6
ELM_LAYERS = 1
LINEAR_TUNING = 2
