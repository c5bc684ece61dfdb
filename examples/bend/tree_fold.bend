# Builds an arithmetic formula of 2^size numbers with `bend`, squares each number with one `fold`,
# and evaluates the new formula with another. Sums and products wrap around at 2^24.
#
# Result: 3728824

def size() -> u24:
  return 16

type Formula:
  Sum { ~left: Formula, ~right: Formula }
  Product { ~left: Formula, ~right: Formula }
  Number { value: u24 }

# The root has the place 1, and the children of p have 2p and 2p + 1.
def build(depth: u24) -> Formula:
  bend remaining = depth, place = 1:
    when remaining > 0:
      left = fork(remaining - 1, 2 * place)
      right = fork(remaining - 1, 2 * place + 1)
      if place % 7 == 0:
        return Formula/Product(left, right)
      else:
        return Formula/Sum(left, right)
    else:
      return Formula/Number(place % 5 * 2 + 1)

def square_numbers(formula: Formula) -> Formula:
  fold formula:
    case Formula/Sum:
      return Formula/Sum(formula.left, formula.right)
    case Formula/Product:
      return Formula/Product(formula.left, formula.right)
    case Formula/Number:
      return Formula/Number(formula.value * formula.value)

def evaluate(formula: Formula) -> u24:
  fold formula:
    case Formula/Sum:
      return formula.left + formula.right
    case Formula/Product:
      return formula.left * formula.right
    case Formula/Number:
      return formula.value

def main() -> u24:
  return evaluate(square_numbers(build(size)))
