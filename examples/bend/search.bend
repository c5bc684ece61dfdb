# Counts the ways to choose, from `size` weights, some that come to half of the total (rounded down).
# Each weight is taken or left, in parallel, and a branch stops as soon as it cannot succeed, so the
# search tree is uneven.
#
# Result: 8627

def size:
  return 20

def weight(item):
  return item * item % 23 + item

def total(items):
  switch items:
    case 0:
      return 0
    case _:
      return weight(items) + total(items-1)

# The choices from the items 1 to `items`, which weigh `available` together, that weigh `wanted`.
def count(items, available, wanted):
  if wanted == 0:
    return 1
  elif wanted > available:
    return 0
  else:
    last = weight(items)
    without = count(items - 1, available - last, wanted)
    if last > wanted:
      return without
    else:
      return without + count(items - 1, available - last, wanted - last)

def main:
  all = total(size)
  return count(size, all, all / 2)
