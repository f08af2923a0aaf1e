"""From frames to measured, tracked particles. Arrays in, records out."""
