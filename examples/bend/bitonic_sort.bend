# Sorts 2^size keys with a bitonic network. The keys are the leaves of a full tree, so the two
# halves of every step run in parallel.
#
# Result: 8040182

def size:
  return 12

def keys(depth):
  bend level = 0, index = 0:
    when level < depth:
      return ![fork(level + 1, 2 * index), fork(level + 1, 2 * index + 1)]
    else:
      mixed = index * 40503 + 12345
      return !(mixed ^ (mixed >> 11))

# Compares two trees of one shape leaf by leaf. The first result has the smaller of each pair, or
# the larger if `falling`.
exchange falling (Tree/Leaf a) (Tree/Leaf b) =
  if (== (< a b) falling) { (!b, !a) } else { (!a, !b) }
exchange falling (Tree/Node a b) (Tree/Node c d) =
  let (first_left, second_left) = (exchange falling a c)
  let (first_right, second_right) = (exchange falling b d)
  (![first_left first_right], ![second_left second_right])
exchange * * * = unreachable

# Sorts a tree whose leaves rise and then fall, or a rotation of such a tree.
def merge(falling, tree):
  match tree:
    case Tree/Node:
      first, second = exchange(falling, tree.left, tree.right)
      return ![merge(falling, first), merge(falling, second)]
    case Tree/Leaf:
      return !tree.value

def sort(falling, tree):
  match tree:
    case Tree/Node:
      return merge(falling, ![sort(0, tree.left), sort(1, tree.right)])
    case Tree/Leaf:
      return !tree.value

# One number that depends on the keys and on their order.
def fingerprint(tree):
  fold tree:
    case Tree/Node:
      return 31 * tree.left + tree.right
    case Tree/Leaf:
      return tree.value

def main:
  return fingerprint(sort(0, keys(size)))
