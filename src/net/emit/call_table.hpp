// Builds the table that kernel_table.cuh describes.
#pragma once

#include <map>
#include <vector>

#include "net/program.hpp"

namespace warpfold::net {

/// What a call keeps on a lane's stack: a first word, then slots, then spare cells.
struct KeptCall {
  uint32 function;
  uint32 segment;  ///< Which takes its results.
  uint32 position;
  bool first_of_group;
  std::vector<uint32> slots;
  uint32 spare_count = 0;

  uint32 words() const { return static_cast<uint32>(1 + slots.size()) + spare_count; }
};

class CallTable {
 public:
  /// Frames of `usual_class` or smaller are all made in that class.
  CallTable(const Program& program, uint32 usual_class)
      : program_(program), usual_class_(usual_class) {}

  void add_function(uint32 function, uint32 segment);
  void add_call(const KeptCall& call);

  uint32 index_size() const;
  std::vector<uint32> words() const;

 private:
  template <class Record>
  void append(const Record& record);
  void add_outputs(Instruction call);
  void add_promotion(const KeptCall& call);
  uint32 here() const { return static_cast<uint32>(records_.size()); }

  const Program& program_;
  uint32 usual_class_;
  std::vector<uint32> records_;
  std::map<uint32, uint32> keyed_;       // Places in `records_`, by key.
  std::map<uint32, uint32> promotions_;  // Likewise, by segment.
};

}  // namespace warpfold::net
