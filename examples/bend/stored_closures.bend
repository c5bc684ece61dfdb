# Fills a tree with 2^size closures of two kinds, and then passes a number down to each of them.
# Which code a leaf runs is known only when the leaf is reached.
#
# Result: 12707889

def size:
  return 10

def rule(place):
  if place % 3 == 0:
    return lambda x: x * place + 1
  else:
    return lambda x: x ^ (place >> 1)

def rules(depth):
  bend level = 0, place = 1:
    when level < depth:
      return ![fork(level + 1, 2 * place), fork(level + 1, 2 * place + 1)]
    else:
      return !rule(place)

def consult(tree, x):
  match tree:
    case Tree/Node:
      return 7 * consult(tree.left, x + 1) + consult(tree.right, 3 * x)
    case Tree/Leaf:
      return tree.value(x)

def main:
  return consult(rules(size), 1)
