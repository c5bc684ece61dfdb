# Maps from u24, as binary tries. Key 0 is the node itself. Any other key goes left if it is even
# and right if it is odd, and is halved on the way.

type Map(T):
  Node { value: Maybe(T), ~left: Map(T), ~right: Map(T) }
  Leaf

def Map/empty() -> Map(T):
  return Map/Leaf

def Map/set(map: Map(T), key: u24, value: T) -> Map(T):
  match map:
    case Map/Node:
      return Map/set.node(key, value, map.value, map.left, map.right)
    case Map/Leaf:
      return Map/set.node(key, value, Maybe/None, Map/Leaf, Map/Leaf)

def Map/set.node(key: u24, value: T, slot: Maybe(T), even: Map(T), odd: Map(T)) -> Map(T):
  if key == 0:
    return Map/Node(Maybe/Some(value), even, odd)
  elif key % 2:
    return Map/Node(slot, even, Map/set(odd, key / 2, value))
  else:
    return Map/Node(slot, Map/set(even, key / 2, value), odd)

# Hands the key's slot to `visit`, which gives an answer and the slot's new contents. Where the
# path to the slot ends early, the answer is `absent` and nothing changes. Only the path is rebuilt,
# and `visit` is never copied.
def Map/get.visit(map: Map(T), key: u24, absent: A, visit: Maybe(T) -> (A, Maybe(T))) -> (A, Map(T)):
  match map:
    case Map/Node:
      if key == 0:
        (answer, slot) = visit(map.value)
        return (answer, Map/Node(slot, map.left, map.right))
      elif key % 2:
        (answer, odd) = Map/get.visit(map.right, key / 2, absent, visit)
        return (answer, Map/Node(map.value, map.left, odd))
      else:
        (answer, even) = Map/get.visit(map.left, key / 2, absent, visit)
        return (answer, Map/Node(map.value, even, map.right))
    case Map/Leaf:
      return (absent, Map/Leaf)

def Map/get(map: Map(T), key: u24) -> (T, Map(T)):
  return Map/get.visit(map, key, unreachable, Map/get.slot)

def Map/get.slot(slot: Maybe(T)) -> (T, Maybe(T)):
  match slot:
    case Maybe/Some:
      return (slot.value, Maybe/Some(slot.value))
    case Maybe/None:
      return (unreachable, Maybe/None)

def Map/get_check(map: Map(T), key: u24) -> (Maybe(T), Map(T)):
  return Map/get.visit(map, key, Maybe/None, lambda slot: (slot, slot))

def Map/contains(map: Map(T), key: u24) -> (u24, Map(T)):
  return Map/get.visit(map, key, 0, Map/contains.slot)

def Map/contains.slot(slot: Maybe(T)) -> (u24, Maybe(T)):
  match slot:
    case Maybe/Some:
      return (1, Maybe/Some(slot.value))
    case Maybe/None:
      return (0, Maybe/None)

def Map/map(map: Map(T), key: u24, f: T -> T) -> Map(T):
  (*, changed) = Map/get.visit(map, key, *, lambda slot: (*, Map/map.slot(slot, f)))
  return changed

def Map/map.slot(slot: Maybe(T), change: T -> T) -> Maybe(T):
  match slot:
    case Maybe/Some:
      return Maybe/Some(change(slot.value))
    case Maybe/None:
      return Maybe/None
