"""Image files, TIFF stacks, videos and `frames.csv`, read and written."""
