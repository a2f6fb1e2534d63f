"""Measurements of speed and of recall quality, each beside its peers in one run."""
