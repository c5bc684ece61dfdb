import os

# No test, and no program that one starts, reads or writes its user's tuning record.
os.environ["WARPFOLD_TUNING_DIR"] = ""
