// Linked into every test program, so that none reads or writes its user's tuning record.
#include <cstdlib>

namespace {

[[maybe_unused]] const int kStatus = setenv("WARPFOLD_TUNING_DIR", "", 1);

}  // namespace
