"""Matching, fitting and applying Z–R relations."""
