"""Fit, save, load and apply the models that label a particle's picture."""
