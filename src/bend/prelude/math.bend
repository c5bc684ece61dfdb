# Casts between the number types, and functions of f24.

# A cast is an operator that names only its target.
hvm i24/to_u24 -> (i24 -> u24):
  ($([u24] cast) cast)

hvm f24/to_u24 -> (f24 -> u24):
  ($([u24] cast) cast)

hvm u24/to_i24 -> (u24 -> i24):
  ($([i24] cast) cast)

hvm f24/to_i24 -> (f24 -> i24):
  ($([i24] cast) cast)

hvm u24/to_f24 -> (u24 -> f24):
  ($([f24] cast) cast)

hvm i24/to_f24 -> (i24 -> f24):
  ($([f24] cast) cast)

Math/PI : f24 = 3.14159265
Math/E : f24 = 2.71828183

# On f24 the bitwise operators have other meanings: `a << b` is sin(a + b), `a >> b` is tan(a + b),
# `a & b` is atan2(a, b), and `a | b` is the logarithm of b to the base a.
Math/sin (angle: f24) : f24 = (<< 0.0 angle)
Math/tan (angle: f24) : f24 = (>> 0.0 angle)
Math/atan2 (rise: f24) (run: f24) : f24 = (& rise run)
Math/log (x: f24) (base: f24) : f24 = (| base x)

Math/cos (angle: f24) : f24 = (Math/sin (- (/ Math/PI 2.0) angle))
Math/cot (angle: f24) : f24 = (/ 1.0 (Math/tan angle))
Math/sec (angle: f24) : f24 = (/ 1.0 (Math/cos angle))
Math/csc (angle: f24) : f24 = (/ 1.0 (Math/sin angle))

Math/atan (slope: f24) : f24 = (Math/atan2 slope 1.0)
Math/asin (sine: f24) : f24 = (Math/atan2 sine (Math/asin.other_side sine))
Math/acos (cosine: f24) : f24 = (Math/atan2 (Math/asin.other_side cosine) cosine)

# Of a right triangle whose hypotenuse is 1.
Math/asin.other_side (side: f24) : f24 = (Math/sqrt (- 1.0 (* side side)))

Math/radians (degrees: f24) : f24 = (* degrees (/ Math/PI 180.0))
Math/sqrt (square: f24) : f24 = (** square 0.5)

# Rounds toward zero. From 2^15 on every f24 is whole, and may be too large for an i24.
def Math/round.inward(n: f24) -> f24:
  if (n > -32768.0) & (n < 32768.0):
    return i24/to_f24(f24/to_i24(n))
  else:
    return n

def Math/floor(n: f24) -> f24:
  whole = Math/round.inward(n)
  return whole - u24/to_f24(n < whole)

def Math/ceil(n: f24) -> f24:
  whole = Math/round.inward(n)
  return whole + u24/to_f24(n > whole)

# Halves go away from zero. The fraction is exact, and twice it reaches 1 or -1 just from a half on.
def Math/round(n: f24) -> f24:
  whole = Math/round.inward(n)
  return whole + i24/to_f24(f24/to_i24((n - whole) * 2.0))
