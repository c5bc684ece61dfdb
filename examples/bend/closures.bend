# Makes 2^size functions, each composed of 64 closures, and calls every one once.
#
# Result: 7593940

def size:
  return 8

def compose(outer, inner):
  return lambda x: outer(inner(x))

# A function of 2^doublings steps, each with an offset of its own.
def pipeline(doublings, offset):
  if doublings == 0:
    return lambda x: 5 * x + offset
  else:
    rest = doublings - 1
    return compose(pipeline(rest, offset), pipeline(rest, offset + (1 << rest)))

def main:
  bend level = 0, place = 0:
    when level < size:
      return 3 * fork(level + 1, 2 * place) + fork(level + 1, 2 * place + 1)
    else:
      run = pipeline(6, place)
      return run(place) % 9973
