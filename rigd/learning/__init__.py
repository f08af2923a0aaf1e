"""Labelled folders and stored crops, put through the classifier."""
