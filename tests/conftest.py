import os
import sys
from pathlib import Path

# No test, and no program that one starts, reads or writes its user's tuning record.
os.environ["WARPFOLD_TUNING_DIR"] = ""

# pytest has put this folder on the path, where tests/torch would pass for a missing PyTorch.
sys.path[:] = [entry for entry in sys.path if Path(entry) != Path(__file__).parent]
