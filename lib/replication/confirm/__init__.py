"""The confirmatory study, which book/plan.md specifies."""
