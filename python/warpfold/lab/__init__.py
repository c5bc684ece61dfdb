"""Measures warpfold against its peers and reports the evidence. See docs/lab.md."""
