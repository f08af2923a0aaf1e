"""Keeps the pipeline alive: capture, writing, health and systemd."""
