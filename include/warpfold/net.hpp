// Loads an interaction net in HVM2's format, reduces it, and reads the result.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "warpfold/net_settings.hpp"

namespace warpfold::net {

struct Book;
struct Outcome;

enum class TermKind : std::uint8_t {
  kU24,
  kI24,
  kF24,
  kSymbol,     ///< An operator or a cast, perhaps with one operand: `[+]`, `[+1]`, `[f24]`.
  kEraser,     ///< `*`
  kReference,  ///< `@name`
  kWire,       ///< One end of a wire, such as a lambda's variable.
  kPair,       ///< `(a b)`, which is also a lambda and an application.
  kDup,        ///< `{a b}`
  kOperator,   ///< `$(a b)`
  kSwitch,     ///< `?(a b)`
};

/// A part of a result, which it keeps alive. It is cheap to copy. Asking it for what its kind does
/// not have throws TypeError.
class Term {
 public:
  TermKind kind() const;

  std::uint32_t u24() const;
  std::int32_t i24() const;
  float f24() const;

  /// Of a reference, without the `@`.
  const std::string& name() const;

  /// The same number for the two ends of a wire.
  std::uint32_t wire() const;

  /// The children of a pair, or of any kind after it.
  Term first() const;
  Term second() const;

  /// As HVM2 prints it after "Result: ".
  std::string text() const;

 private:
  friend class Module;

  // The root is place 0, and the children of node n are 2n + 1 and 2n + 2.
  Term(std::shared_ptr<const Outcome> outcome, std::uint64_t place);
  std::uint32_t content(TermKind wanted, std::string_view what) const;
  Term child(int side) const;

  std::shared_ptr<const Outcome> outcome_;
  std::uint64_t place_;
};

struct Result {
  Term value;
  Statistics statistics;
};

/// The definitions of one .hvm file. Several threads may reduce one module at once.
class Module {
 public:
  /// Both throw CompileError, with file, line, column and a caret, and FileError.
  static Module load(const std::filesystem::path& path);
  static Module parse(std::string_view text, std::string name = "<text>");

  Module optimised(const Optimisations& optimisations = kExactOptimisations) const;

  /// As an .hvm file.
  std::string text() const;

  /// Without the `@`, in the order of `Statistics::profile`.
  std::vector<std::string> names() const;

  /// Reduces `@main` to normal form, and serves its IO. Throws RunError, StoppedError,
  /// OutOfMemoryError, FileError if output is lost, and what the engine's compiler or GPU reports.
  Result reduce(const Settings& settings = {}, const Streams& streams = {}) const;

 private:
  explicit Module(Book book);

  std::shared_ptr<const Book> book_;
};

}  // namespace warpfold::net
