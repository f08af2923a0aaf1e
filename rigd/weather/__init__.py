"""From stored evidence to what fell. No SQL, no files."""
