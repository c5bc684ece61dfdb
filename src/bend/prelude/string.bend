# Strings of code points, and their encodings as lists of bytes.

type String:
  Nil
  Cons { head: u24, ~tail: String }

def String/equals(s1: String, s2: String) -> u24:
  match s1:
    case String/Nil:
      match s2:
        case String/Nil:
          return 1
        case String/Cons:
          return 0
    case String/Cons:
      match s2:
        case String/Nil:
          return 0
        case String/Cons:
          if s1.head != s2.head:
            return 0
          else:
            return String/equals(s1.tail, s2.tail)

def String/split(s: String, delimiter: u24) -> List(String):
  (first, others) = String/split.pieces(s, delimiter)
  return List/Cons(first, others)

# There is always a first piece, though it may be empty.
def String/split.pieces(text: String, delimiter: u24) -> (String, List(String)):
  match text:
    case String/Nil:
      return ("", [])
    case String/Cons:
      if text.head == delimiter:
        return ("", String/split(text.tail, delimiter))
      else:
        (first, others) = String/split.pieces(text.tail, delimiter)
        return (String/Cons(text.head, first), others)

# The error numbers of IO are i24 in spite of their declared type. The cast makes their digits
# characters too.
def unchecked u24/to_string(n: u24) -> String:
  return u24/to_string.onto(i24/to_u24(n), "")

def u24/to_string.onto(number: u24, digits: String) -> String:
  if number < 10:
    return String/Cons('0' + number, digits)
  else:
    return u24/to_string.onto(number / 10, String/Cons('0' + number % 10, digits))

def String/encode_ascii(str: String) -> List(u24):
  match str:
    case String/Nil:
      return []
    case String/Cons:
      return List/Cons(str.head, String/encode_ascii(str.tail))

def String/decode_ascii(bytes: List(u24)) -> String:
  match bytes:
    case List/Nil:
      return ""
    case List/Cons:
      return String/Cons(bytes.head, String/decode_ascii(bytes.tail))

def Utf8/REPLACEMENT_CHARACTER() -> u24:
  return 0xFFFD

def String/encode_utf8(str: String) -> List(u24):
  match str:
    case String/Nil:
      return []
    case String/Cons:
      return String/encode_utf8.character(str.head, String/encode_utf8(str.tail))

def String/encode_utf8.character(code: u24, rest: List(u24)) -> List(u24):
  if code < 0x80:
    return List/Cons(code, rest)
  elif code < 0x800:
    return String/encode_utf8.sequence(1, 0xC0, code, rest)
  elif (code / 0x800 == 0x1B) | (code > 0x10FFFF):
    # A surrogate, or beyond Unicode.
    return String/encode_utf8.character(Utf8/REPLACEMENT_CHARACTER, rest)
  elif code < 0x10000:
    return String/encode_utf8.sequence(2, 0xE0, code, rest)
  else:
    return String/encode_utf8.sequence(3, 0xF0, code, rest)

# Peels six bits for each following byte, last first. What is left joins the lead byte's marker.
def String/encode_utf8.sequence(following: u24, marker: u24, bits: u24, rest: List(u24)) -> List(u24):
  switch following:
    case 0:
      return List/Cons(marker + bits, rest)
    case _:
      rest = List/Cons(0x80 + bits % 64, rest)
      return String/encode_utf8.sequence(following-1, marker, bits / 64, rest)

def String/decode_utf8(bytes: List(u24)) -> String:
  match bytes:
    case List/Nil:
      return ""
    case List/Cons:
      (code, rest) = Utf8/decode_character.lead(bytes.head, bytes.tail)
      return String/Cons(code, String/decode_utf8(rest))

def Utf8/decode_character(bytes: List(u24)) -> (u24, List(u24)):
  match bytes:
    case List/Nil:
      return (0, [])
    case List/Cons:
      return Utf8/decode_character.lead(bytes.head, bytes.tail)

# Four lead bytes narrow the range of the second byte. That excludes overlong forms, surrogates and
# what is beyond Unicode. The replacement character is a literal here, because a reference would
# stay folded in the string.
def Utf8/decode_character.lead(lead: u24, bytes: List(u24)) -> (u24, List(u24)):
  if lead < 0x80:
    return (lead, bytes)
  elif (lead < 0xC2) | (lead > 0xF4):
    return (0xFFFD, bytes)
  else:
    more = (lead > 0xDF) + (lead > 0xEF)
    least = 0x80 + 0x20 * (lead == 0xE0) + 0x10 * (lead == 0xF0)
    most = 0xBF - 0x20 * (lead == 0xED) - 0x30 * (lead == 0xF4)
    return Utf8/decode_character.follow(bytes, more, lead & (0x1F >> more), least, most)

# Takes one following byte, then `more` others. A byte that does not fit is left unread.
def Utf8/decode_character.follow(bytes: List(u24), more: u24, bits: u24, least: u24, most: u24) -> (u24, List(u24)):
  match bytes:
    case List/Nil:
      return (0xFFFD, [])
    case List/Cons:
      if (bytes.head < least) | (bytes.head > most):
        return (0xFFFD, List/Cons(bytes.head, bytes.tail))
      else:
        code = bits * 64 + bytes.head % 64
        switch more:
          case 0:
            return (code, bytes.tail)
          case _:
            return Utf8/decode_character.follow(bytes.tail, more-1, code, 0x80, 0xBF)
