// Must not compile: `map` lacks its index, and `merge` returns another type.
#include "warpfold/custom.hpp"

struct Broken {
  using Input = float;
  using State = float;

  static State identity() { return 0; }
  static State map(float x) { return x; }
  static double merge(State a, State b) { return a + b; }
  static float finish(State state, long long) { return state; }
};

void make() { warpfold::make_reduction(Broken{}); }
