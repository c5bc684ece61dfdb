# Delayed values, failures and optional values.

# Stands where no value can be needed. It erases whatever it meets.
def unreachable() -> Any:
  return *

# A delayed value is a function that waits for the identity. Until it gets it, a reference inside
# stays folded, so a recursive call can be passed around without being made.
def defer(val: T) -> (T -> T) -> T:
  return lambda resume: resume(val)

def defer_arg(defered: (Id -> Id) -> A -> B, arg: A) -> (Id -> Id) -> B:
  return lambda resume: defered(resume, arg)

def undefer(defered: (Id -> Id) -> T) -> T:
  return defered(lambda same: same)

type Nat:
  Succ { ~pred: Nat }
  Zero

type Result(T, E):
  Ok { val: T }
  Err { val: E }

Result/unwrap (res: (Result T E)) : Any
Result/unwrap (Result/Ok value) = value
Result/unwrap (Result/Err error) = error

Result/and (fst: (Result A E)) (snd: (Result B E)) : (Result B E)
Result/and (Result/Ok *) second = second
Result/and (Result/Err error) * = (Result/Err error)

Result/map_err (res: (Result T E)) (f: E -> F) : (Result T F)
Result/map_err (Result/Ok value) * = (Result/Ok value)
Result/map_err (Result/Err error) change = (Result/Err (change error))

type Maybe(T):
  Some { value: T }
  None

Maybe/unwrap (m: (Maybe T)) : T
Maybe/unwrap (Maybe/Some value) = value
Maybe/unwrap Maybe/None = unreachable
