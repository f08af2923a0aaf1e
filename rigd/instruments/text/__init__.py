"""The general reader of delimited text."""
