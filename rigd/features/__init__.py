"""Descriptors: pure functions from a particle's cutout to a vector."""
