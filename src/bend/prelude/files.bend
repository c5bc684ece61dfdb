# Files and the standard streams. An error is the system's error number.

IO/FS/STDIN : u24 = 0
IO/FS/STDOUT : u24 = 1
IO/FS/STDERR : u24 = 2

IO/FS/SEEK_SET : i24 = +0
IO/FS/SEEK_CUR : i24 = +1
IO/FS/SEEK_END : i24 = +2

def IO/FS/open(path: String, mode: String) -> IO(Result(u24, u24)):
  return IO/call.fallible("OPEN", (path, mode))

def IO/FS/close(file: u24) -> IO(Result(None, u24)):
  return IO/call.fallible("CLOSE", file)

def IO/FS/read(file: u24, num_bytes: u24) -> IO(Result(List(u24), u24)):
  return IO/call.fallible("READ", (file, num_bytes))

def IO/FS/write(file: u24, bytes: List(u24)) -> IO(Result(None, u24)):
  return IO/call.fallible("WRITE", (file, bytes))

def IO/FS/seek(file: u24, offset: i24, mode: i24) -> IO(Result(None, u24)):
  return IO/call.fallible("SEEK", (file, offset, mode))

def IO/FS/flush(file: u24) -> IO(Result(None, u24)):
  return IO/call.fallible("FLUSH", file)

# Opens the file, does the work, and closes the file even if the work failed.
def IO/FS/open.during(path: String, mode: String, work: u24 -> IO(Result(T, u24))) -> IO(Result(T, u24)):
  with IO:
    opened <- IO/FS/open(path, mode)
    match opened:
      case Result/Ok:
        outcome <- work(opened.val)
        closed <- IO/FS/close(opened.val)
        return wrap(Result/and(closed, outcome))
      case Result/Err:
        return wrap(Result/Err(opened.val))

def IO/FS/read_file(path: String) -> IO(Result(List(u24), u24)):
  return IO/FS/open.during(path, "r", IO/FS/read_to_end)

def IO/FS/write_file(path: String, bytes: List(u24)) -> IO(Result(None, u24)):
  return IO/FS/open.during(path, "w", lambda file: IO/FS/write(file, bytes))

def IO/FS/read_to_end(fd: u24) -> IO(Result(List(u24), u24)):
  return IO/FS/read_to_end.after(fd, DiffList/new)

def IO/FS/read_to_end.after(file: u24, earlier: List(u24) -> List(u24)) -> IO(Result(List(u24), u24)):
  with IO:
    answer <- IO/FS/read(file, 0x100000)
    match answer:
      case Result/Ok:
        match chunk = answer.val:
          case List/Nil:
            return wrap(Result/Ok(earlier([])))
          case List/Cons:
            return IO/FS/read_to_end.after(file, DiffList/concat(earlier, List/concat(chunk)))
      case Result/Err:
        return wrap(Result/Err(answer.val))

# What is read past the line's end must be put back. A pipe or a terminal cannot do that, so it is
# read a byte at a time.
def IO/FS/read_line(fd: u24) -> IO(Result(List(u24), u24)):
  with IO:
    probe <- IO/FS/seek(fd, +0, IO/FS/SEEK_CUR)
    match probe:
      case Result/Ok:
        return IO/FS/read_line.after(fd, 64, DiffList/new)
      case Result/Err:
        return IO/FS/read_line.after(fd, 1, DiffList/new)

def IO/FS/read_line.after(file: u24, size: u24, earlier: List(u24) -> List(u24)) -> IO(Result(List(u24), u24)):
  with IO:
    answer <- IO/FS/read(file, size)
    match answer:
      case Result/Ok:
        match chunk = answer.val:
          case List/Nil:
            return wrap(Result/Ok(earlier([])))
          case List/Cons:
            return IO/FS/read_line.take(file, size, earlier, chunk)
      case Result/Err:
        return wrap(Result/Err(answer.val))

# Chunks double, so the bytes read twice are in proportion to the line.
def IO/FS/read_line.take(file: u24, size: u24, earlier: List(u24) -> List(u24), chunk: List(u24)) -> IO(Result(List(u24), u24)):
  (piece, beyond) = List/split_once.scan(chunk, lambda byte: byte == '\n')
  match beyond:
    case Maybe/Some:
      (excess, *) = List/length(beyond.value)
      return IO/FS/read_line.put_back(file, excess, earlier(piece))
    case Maybe/None:
      size = size << ((size > 1) & (size < 0x100000))
      return IO/FS/read_line.after(file, size, DiffList/concat(earlier, List/concat(piece)))

def IO/FS/read_line.put_back(file: u24, excess: u24, line: List(u24)) -> IO(Result(List(u24), u24)):
  if excess == 0:
    return IO/wrap(Result/Ok(line))
  else:
    moved = IO/FS/seek(file, +0 - u24/to_i24(excess), IO/FS/SEEK_CUR)
    return IO/map(moved, lambda outcome: Result/and(outcome, Result/Ok(line)))

def IO/print(text: String) -> IO(None):
  return IO/map(IO/FS/write(IO/FS/STDOUT, String/encode_utf8(text)), Result/unwrap)

# At the end of the input the error is 0, which is no failure's number.
def IO/input() -> IO(Result(String, u24)):
  with IO:
    first <- IO/FS/read(IO/FS/STDIN, 1)
    match first:
      case Result/Ok:
        match chunk = first.val:
          case List/Nil:
            return wrap(Result/Err(0))
          case List/Cons:
            return IO/map(IO/FS/read_line.take(IO/FS/STDIN, 1, DiffList/new, chunk), IO/input.decode)
      case Result/Err:
        return wrap(Result/Err(first.val))

def IO/input.decode(line: Result(List(u24), u24)) -> Result(String, u24):
  match line:
    case Result/Ok:
      return Result/Ok(String/decode_utf8(line.val))
    case Result/Err:
      return Result/Err(line.val)
