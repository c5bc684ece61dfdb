# Sorts a list of 2^size keys with quicksort. Each split walks a list from end to end, so there is
# little to do in parallel at first.
#
# Result: 7907647

def size:
  return 10

def keys(count, state, made):
  if count == 0:
    return made
  else:
    return keys(count - 1, state * 1664525 + 12345, List/Cons(state ^ (state >> 12), made))

def split(pivot, list, smaller, others):
  match list:
    case List/Nil:
      return (smaller, others)
    case List/Cons:
      if list.head < pivot:
        return split(pivot, list.tail, List/Cons(list.head, smaller), others)
      else:
        return split(pivot, list.tail, smaller, List/Cons(list.head, others))

# The keys of `list` in order, followed by `rest`.
def sort(list, rest):
  match list:
    case List/Nil:
      return rest
    case List/Cons:
      smaller, others = split(list.head, list.tail, [], [])
      return sort(smaller, List/Cons(list.head, sort(others, rest)))

# One number that depends on the keys and on their order.
def fingerprint(list, so_far):
  match list:
    case List/Nil:
      return so_far
    case List/Cons:
      return fingerprint(list.tail, 31 * so_far + list.head)

def main:
  return fingerprint(sort(keys(1 << size, 1, []), []), 0)
