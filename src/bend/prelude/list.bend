# Lists, difference lists and binary trees.
#
# A call in a constructor's field is a tail call in a net: the cell is handed out at once, with a
# wire where the rest will come. So these functions build their results front to back.

type List(T):
  Nil
  Cons { head: T, ~tail: List(T) }

def List/length(xs: List(T)) -> (u24, List(T)):
  return List/length.from(xs, 0)

def List/length.from(items: List(T), counted: u24) -> (u24, List(T)):
  match items:
    case List/Nil:
      return (counted, [])
    case List/Cons:
      (total, rest) = List/length.from(items.tail, counted + 1)
      return (total, List/Cons(items.head, rest))

def List/reverse(xs: List(T)) -> List(T):
  return List/reverse.onto(xs, [])

def List/reverse.onto(items: List(T), reversed: List(T)) -> List(T):
  match items:
    case List/Nil:
      return reversed
    case List/Cons:
      return List/reverse.onto(items.tail, List/Cons(items.head, reversed))

def List/concat(xs: List(T), ys: List(T)) -> List(T):
  match xs:
    case List/Nil:
      return ys
    case List/Cons:
      return List/Cons(xs.head, List/concat(xs.tail, ys))

def List/flatten(xs: List(List(T))) -> List(T):
  match xs:
    case List/Nil:
      return []
    case List/Cons:
      return List/concat(xs.head, List/flatten(xs.tail))

# The recursive call does not wait for the test, so the tests of all items may run at once.
def List/filter(xs: List(T), pred: T -> u24) -> List(T):
  match xs:
    case List/Nil:
      return []
    case List/Cons:
      return List/filter.keep(pred(xs.head), xs.head, List/filter(xs.tail, pred))

def List/filter.keep(wanted: u24, item: T, rest: List(T)) -> List(T):
  if wanted:
    return List/Cons(item, rest)
  else:
    return rest

def List/split_once(xs: List(T), cond: T -> u24) -> Result((List(T), List(T)), List(T)):
  (before, after) = List/split_once.scan(xs, cond)
  match after:
    case Maybe/Some:
      return Result/Ok((before, after.value))
    case Maybe/None:
      return Result/Err(before)

# The items before the first hit, and those after it if there is one.
def List/split_once.scan(items: List(T), hits: T -> u24) -> (List(T), Maybe(List(T))):
  match items:
    case List/Nil:
      return ([], Maybe/None)
    case List/Cons:
      if hits(items.head):
        return ([], Maybe/Some(items.tail))
      else:
        (before, after) = List/split_once.scan(items.tail, hits)
        return (List/Cons(items.head, before), after)

# A difference list is a list that waits for its tail. Every operation takes constant time.
def DiffList/new() -> List(T) -> List(T):
  return lambda rest: rest

def DiffList/wrap(head: T) -> List(T) -> List(T):
  return List/Cons(head)

def DiffList/append(diff: List(T) -> List(T), val: T) -> List(T) -> List(T):
  return DiffList/concat(diff, List/Cons(val))

def DiffList/cons(diff: List(T) -> List(T), val: T) -> List(T) -> List(T):
  return DiffList/concat(List/Cons(val), diff)

def DiffList/concat(left: List(T) -> List(T), right: List(T) -> List(T)) -> List(T) -> List(T):
  return lambda rest: left(right(rest))

def DiffList/to_list(diff: List(T) -> List(T)) -> List(T):
  return diff([])

type Tree(T):
  Node { ~left: Tree(T), ~right: Tree(T) }
  Leaf { value: T }

def Tree/to_list(tree: Tree(T)) -> List(T):
  return Tree/to_list.onto(tree, [])

def Tree/to_list.onto(tree: Tree(T), rest: List(T)) -> List(T):
  match tree:
    case Tree/Node:
      return Tree/to_list.onto(tree.left, Tree/to_list.onto(tree.right, rest))
    case Tree/Leaf:
      return List/Cons(tree.value, rest)

def Tree/reverse(tree: Tree(T)) -> Tree(T):
  match tree:
    case Tree/Node:
      return Tree/Node(Tree/reverse(tree.right), Tree/reverse(tree.left))
    case Tree/Leaf:
      return Tree/Leaf(tree.value)
