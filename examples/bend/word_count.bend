# Counts the lines and words of its standard input. Given "one two\nthree\n", it prints:
#
# lines: 2
# words: 3
# Result: λa (a IO/Done/tag IO/MAGIC 0)

def count_lines(bytes):
  fold bytes:
    case List/Cons:
      return (bytes.head == '\n') + bytes.tail
    case List/Nil:
      return 0

# A word begins at each visible byte that follows a blank.
def count_words(bytes):
  fold bytes with after_blank = 1:
    case List/Cons:
      blank = bytes.head <= ' '
      return (after_blank > blank) + bytes.tail(blank)
    case List/Nil:
      return 0

def report(label, count):
  with IO:
    * <- IO/print(label)
    * <- IO/print(u24/to_string(count))
    return IO/print("\n")

def main:
  with IO:
    input <- IO/FS/read_to_end(IO/FS/STDIN)
    match input:
      case Result/Ok:
        * <- report("lines: ", count_lines(input.val))
        * <- report("words: ", count_words(input.val))
        return wrap(0)
      case Result/Err:
        * <- IO/print("cannot read the input\n")
        return wrap(1)
