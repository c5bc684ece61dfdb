# The IO monad, the clock and plug-ins.
#
# A program's value is either finished or a request. The runtime serves the request, and applies
# the continuation to the answer.

type IO(T):
  Done { magic: (u24, u24), expr: T }
  Call { magic: (u24, u24), func: String, argm: Any, cont: Result(Any, IOError(Any)) -> IO(T) }

type IOError(T):
  Type
  Name
  Inner { value: T }

# By this pair the runtime tells IO from other data.
def IO/MAGIC() -> (u24, u24):
  return (0xD0CA11, 0xFF1FF1)

def IO/wrap(x: T) -> IO(T):
  return IO/Done(IO/MAGIC, x)

# `b` is delayed, as `with` blocks pass it.
def IO/bind(a: IO(A), b: (Id -> Id) -> A -> IO(B)) -> IO(B):
  match a:
    case IO/Done:
      return undefer(b, a.expr)
    case IO/Call:
      return IO/Call(IO/MAGIC, a.func, a.argm, lambda answer: IO/bind(a.cont(answer), b))

def IO/map(io: IO(A), f: A -> B) -> IO(B):
  match io:
    case IO/Done:
      return IO/wrap(f(io.expr))
    case IO/Call:
      return IO/Call(IO/MAGIC, io.func, io.argm, lambda answer: IO/map(io.cont(answer), f))

def IO/call(func: String, argm: Any) -> IO(Result(Any, IOError(Any))):
  return IO/Call(IO/MAGIC, func, argm, IO/call.resume)

# Wraps the answer as it is, but only once it is there. Were it wrapped at once, all that follows a
# request would be reduced before the request is served, and a loop would have to end first.
IO/call.resume answer = (answer λtag switch tag {
  0: λvalue (IO/wrap λk (k 0 value));
  _: λerror (IO/wrap λk (k 1 error));
})

def IOError/unwrap_inner(err: IOError(T)) -> T:
  match err:
    case IOError/Inner:
      return err.value
    case _:
      return unreachable

def IO/unwrap_inner(io: IO(Result(A, IOError(B)))) -> IO(Result(A, B)):
  return IO/map(io, IO/unwrap_inner.answer)

def IO/unwrap_inner.answer(answer: Result(A, IOError(B))) -> Result(A, B):
  return Result/map_err(answer, IOError/unwrap_inner)

# A request that the system may refuse.
def IO/call.fallible(name: String, argument: Any) -> IO(Result(Any, Any)):
  return IO/Call(IO/MAGIC, name, argument, IO/call.fallible.resume)

# This too waits for the answer.
def IO/call.fallible.resume(answer: Result(A, IOError(B))) -> IO(Result(A, B)):
  match answer:
    case Result/Ok:
      return IO/wrap(Result/Ok(answer.val))
    case Result/Err:
      return IO/wrap(Result/Err(IOError/unwrap_inner(answer.val)))

def IO/get_time() -> IO((u24, u24)):
  return IO/map(IO/call("GET_TIME", *), Result/unwrap)

def IO/nanosleep(hi_lo: (u24, u24)) -> IO(None):
  return IO/map(IO/call("SLEEP", hi_lo), Result/unwrap)

def IO/sleep(seconds: f24) -> IO(None):
  use word = 16777216.0
  nanoseconds = seconds * 1000000000.0
  return IO/nanosleep((f24/to_u24(nanoseconds / word), f24/to_u24(nanoseconds % word)))

def IO/DyLib/open(path: String, lazy: u24) -> IO(Result(u24, String)):
  return IO/call.fallible("DL_OPEN", (path, lazy))

def IO/DyLib/call(dl: u24, fn: String, args: Any) -> IO(Result(Any, String)):
  return IO/call.fallible("DL_CALL", (dl, fn, args))

def IO/DyLib/close(dl: u24) -> IO(Result(None, String)):
  return IO/call.fallible("DL_CLOSE", dl)
