"""The pipeline and its supervision. Live capture and replay run the same code."""
