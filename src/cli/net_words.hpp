// Bend's command lines, put into the form that the parser takes.
#pragma once

#include <string>
#include <vector>

namespace warpfold::cli {

/// Changes nothing unless the verb is one for nets. That verb then comes first, since Bend also
/// takes flags before it.
void arrange_net_words(std::vector<std::string>& words);

}  // namespace warpfold::cli
