"""Fit, score, save, load and apply models that tell snowflakes from graupel."""
