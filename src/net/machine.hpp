// A running net, as the thread that started it sees it.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "net/engine.hpp"

namespace warpfold::net {

/// A port belongs to whoever holds it, and a function that takes one by value uses it up unless it
/// says otherwise. After an exception only `statistics` may be called.
class Machine {
 public:
  /// The book must outlive the machine.
  Machine(const Book& book, Settings settings);
  ~Machine();

  /// Unfolds `@main`, reduces it to normal form, and returns the root.
  Port start();

  /// Reduces `function ~ (argument result)`, and returns the result.
  Port apply(Port function, Port argument);

  /// Follows wires, and unfolds a reference that it finds, until the port is something else.
  Port force(Port port);

  /// The children of a CON, which stay where they are. Nothing if the port is anything else. The
  /// port itself is resolved, and data is expanded into the nodes that it stands for.
  std::optional<std::pair<Port*, Port*>> open(Port& port);

  /// The tag of `((tag (field (field ... r))) r)`, or kNoPort if the port is anything else.
  /// `fields` gets the places of the fields. Nothing is unfolded or used up, but the port is
  /// resolved.
  Port open_data(Port& port, std::vector<Port*>& fields);

  Port pair(Port left, Port right);

  /// `((tag (field (field ... r))) r)`
  Port data(Port tag, std::span<const Port> fields);

  /// Takes effect at the next reduction.
  void erase(Port port);

  /// A copy of the tree, which is not used up. Its references are the book's.
  Net read(Port port) const;

  /// Throws StoppedError if the run has been cancelled or has had its time.
  void check_limits() const { job_.check_limits(); }

  Statistics statistics() const;

 private:
  Port unfold_and_reduce(uint32 definition);

  Settings settings_;
  Program program_;
  Job job_;
  double lowering_seconds_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace warpfold::net
