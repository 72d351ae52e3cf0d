"""The papers' claims, tested on the stored trials."""
