"""Figures, drawn without pyplot so that any thread may make one."""
