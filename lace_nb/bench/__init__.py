"""The benchmark protocol, baselines, datasets and studies."""
