"""The size of a pixel, and how well rigd measures sizes, from a recording of falling beads."""
