# The Fibonacci number at `size`, modulo 2^24, by its definition. One call is always deeper than the
# other, and there is almost nothing to do between calls.
#
# Result: 75025

def size:
  return 25

def fibonacci(place):
  if place > 1:
    return fibonacci(place - 2) + fibonacci(place - 1)
  else:
    return place

def main:
  return fibonacci(size)
