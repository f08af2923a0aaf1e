"""Rendered particles and storms with known truth."""
