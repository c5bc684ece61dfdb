"""What the lab needs on a GPU: its own kernels, the driver, graph timing and the profiler."""
