# Counts the ways to put `size` queens on a board of that width so that none attacks another. Most
# branches of the search end early. A set of columns is a number with a bit for each.
#
# Result: 92

def size:
  return 8

# `unused` are the columns without a queen. `rising` and `falling` are those that the diagonals of
# the queens above reach in this row.
def fill_row(unused, rising, falling):
  if unused == 0:
    return 1
  else:
    attacked = unused & (rising | falling)
    return try_each(unused - attacked, unused, rising, falling)

def try_each(safe, unused, rising, falling):
  if safe == 0:
    return 0
  else:
    others = safe & (safe - 1)
    queen = safe - others
    below = fill_row(unused - queen, (rising | queen) << 1, (falling | queen) >> 1)
    return below + try_each(others, unused, rising, falling)

def main:
  return fill_row((1 << size) - 1, 0, 0)
