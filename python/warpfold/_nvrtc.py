"""Where pip puts NVRTC, which is not on the dynamic loader's path."""

import os
import sys

from warpfold import _native

# The layouts of NVIDIA's wheels for CUDA 13 and for CUDA 12.
_FOLDERS = ("nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib")


def register_pip_directories() -> None:
    """Name the folders to search when a kernel is first compiled. Nothing is loaded now."""
    # A relative entry is the working directory, which is no place to load a library from.
    for root in filter(os.path.isabs, sys.path):
        for folder in _FOLDERS:
            directory = os.path.join(root, folder)
            if os.path.isdir(directory):
                _native.add_nvrtc_directory(os.fsencode(directory))
