"""Events, size distributions, mass and speed laws, and Z–R fits. No SQL, no files."""
