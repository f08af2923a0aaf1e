"""The least that a writer needs."""

from rigd.store.runs import Run

RUN = Run("test", "{}", "model", "0", 0.1, 250, 0)
SIZES = dict.fromkeys(["x", "y", "width", "height", "pixel_count"], 9)
SIZES |= dict.fromkeys(["area_mm2", "max_dimension_mm", "volume_m3", "confidence"], 0.9)
