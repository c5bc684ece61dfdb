# Adds up the lengths of the Collatz sequences that start from 1 to 2^size. The range is halved
# evenly, but the loops at its ends differ widely in length.
#
# Result: 307751

def size:
  return 12

# Numbers wrap around at 2^24, which can lead into a cycle. So a sequence is cut off at 320 steps.
def length(value, taken):
  if (value <= 1) | (taken == 320):
    return taken
  elif value & 1:
    return length(value * 3 + 1, taken + 1)
  else:
    return length(value >> 1, taken + 1)

def lengths(low, halvings):
  if halvings == 0:
    return length(low, 0)
  else:
    rest = halvings - 1
    return lengths(low, rest) + lengths(low + (1 << rest), rest)

def main:
  return lengths(1, size)
