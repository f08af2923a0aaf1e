"""Speed, memory and accuracy figures. `python -m benchmarks` runs them."""
