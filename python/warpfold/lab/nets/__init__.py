"""Benchmarks of interaction nets, measured by running the `warpfold` command."""
