"""Seven baselines that train inside the image tower. Only the benchmarks use them."""
