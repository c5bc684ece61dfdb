// Programs of several files.
#include <gmock/gmock.h>

#include <fstream>
#include <map>

#include "bend/syntax/load.hpp"
#include "bend/syntax/print.hpp"
#include "emulator/temporary_directory.hpp"

namespace warpfold::bend {
namespace {

using ::testing::HasSubstr;

class Imports : public ::testing::Test {
 protected:
  Imports() {
    write("app/lib/shapes", "type Shape = Dot | (Box side)\narea s = 1\nshapes = 2");
    write("app/lib/shapes/round", "radius = 1");
    write("app/lib/Pair", "object Pair { first, second }");
    write("app/twice", "one = 1");
    write("app/twice/one", "one = 1");
    write("outside", "import ./beside\nfar = 1");
    write("beside", "near = 1");
  }

  void write(const std::string& name, const std::string& text) {
    const std::filesystem::path path = folder_.path() / (name + ".bend");
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }

  Program load(const std::string& text) {
    write("app/main", text);
    diagnostics_ = Diagnostics();
    return load_program(SourceFile::read(folder_.path() / "app/main.bend"), diagnostics_);
  }

  // "name=full name" for each value that the main file sees, in order.
  std::string names_of(const std::string& text) {
    const Program program = load(text);
    const auto& values = program.scopes[kMainScope].values;
    std::string result;
    for (const auto& [name, full] : std::map(values.begin(), values.end())) {
      result += (result.empty() ? "" : " ") + name + '=' + full;
    }
    return result;
  }

  std::string error_of(const std::string& text) {
    try {
      load(text);
    } catch (const SourceError& error) {
      return error.what();
    }
    return "no error";
  }

  emulator::TemporaryDirectory folder_;
  Diagnostics diagnostics_;
};

TEST_F(Imports, BindNames) {
  constexpr std::pair<const char*, const char*> kCases[] = {
      {"from lib/shapes import area", "area=lib/shapes/area"},
      {"import lib/shapes/area as a", "a=lib/shapes/area"},
      {"from ./lib/shapes import (Shape as S, round)",
       "S/Box=lib/shapes/Shape/Box S/Dot=lib/shapes/Shape/Dot "
       "round/radius=lib/shapes/round/radius"},
      {"import lib/shapes as s",
       "s=lib/shapes/shapes s/Shape/Box=lib/shapes/Shape/Box s/Shape/Dot=lib/shapes/Shape/Dot "
       "s/area=lib/shapes/area s/shapes=lib/shapes/shapes"},
      {"import (lib/Pair, twice)",
       "Pair=lib/Pair/Pair Pair/Pair=lib/Pair/Pair twice/one=twice/one"},
      {"from lib/shapes import *",
       "Shape/Box=lib/shapes/Shape/Box Shape/Dot=lib/shapes/Shape/Dot area=lib/shapes/area "
       "round/radius=lib/shapes/round/radius shapes=lib/shapes/shapes"},
      {"from . import *", "twice/one=twice/one"},
      {"import ../../twice", "twice/one=twice/one"},
      {"from ../outside import far", "far=../outside/far"},
  };
  for (const auto& [text, expected] : kCases) {
    EXPECT_EQ(names_of(text), expected);
    EXPECT_THAT(diagnostics_.messages(), ::testing::IsEmpty()) << text;
  }
}

TEST_F(Imports, BindTypesAndTheirFields) {
  const Program program =
      load("from lib/Pair import Pair as P\ndef main:\n  return P { second: 2, first: 1 }");
  EXPECT_EQ(program.scopes[kMainScope].types.at("P"), "lib/Pair/Pair");
  EXPECT_THAT(print_program(program), HasSubstr("(main) = (P 1 2)"));
}

TEST_F(Imports, WarnOfHiddenNames) {
  EXPECT_EQ(names_of("from lib/shapes import (area as a,\n shapes as a)"), "a=lib/shapes/shapes");
  EXPECT_THAT(diagnostics_.messages(),
              ::testing::ElementsAre(HasSubstr("main.bend:2:2: warning: 'a' now means")));
  EXPECT_EQ(names_of("from lib/shapes import area\narea = 1"), "area=area");
  EXPECT_THAT(diagnostics_.messages(),
              ::testing::ElementsAre(HasSubstr("main.bend:1:24: warning: this file's own 'area'")));
}

// Following every path would take 2^40 steps.
TEST_F(Imports, LoadEachFileOnce) {
  constexpr int kLayers = 40;
  for (int layer = 0; layer < kLayers; ++layer) {
    const std::string next = std::to_string(layer + 1);
    const std::string text =
        layer + 1 == kLayers ? "" : "import (./a" + next + ", web/b" + next + ")";
    write("app/web/a" + std::to_string(layer), text);
    write("app/web/b" + std::to_string(layer), text);
  }
  EXPECT_EQ(load("import (web/a0, web/b0)").scopes.size(), 2 + 2 * kLayers);
}

TEST_F(Imports, AFileCanImportFromItsFolder) {
  write("app/main/part", "x = 1");
  EXPECT_EQ(names_of("import main/part"), "part/x=main/part/x");
}

TEST_F(Imports, ExplainErrors) {
  write("app/ping", "import pong");
  write("app/pong", "\nimport ./ping");
  write("app/broken", "x = (");
  write("app/binary", std::string(100, '\0'));
  struct Case {
    const char *text, *place, *message;
  };
  constexpr Case kCases[] = {
      {"import ping", "pong.bend:2:8:", "cycle: ping -> pong -> ping"},
      {"import main", "main.bend:1:8:", "cycle: main -> main"},
      {"import broken", "broken.bend:1:6:", "expected a term"},
      {"import binary", "main.bend:1:8:", "binary.bend"},
      {"import lib/shapez", "main.bend:1:8:", "did you mean 'shapes'?"},
      {"from lib/shapes import aria", "main.bend:1:24:", "not define 'aria'; did you mean 'area'?"},
      {"from nowhere import *", "main.bend:1:21:", "and no folder"},
      {"import lib", "main.bend:1:8:", "write 'from lib import *'"},
      {"import lib/", "main.bend:1:8:", "ends in '/'"},
      {"import lib/shapes.bend", "main.bend:1:8:", "leave '.bend' out"},
      {"from lib import Pair, shapes", "main.bend:1:21:", "in parentheses"},
      {"from twice import one", "main.bend:1:19:", "is both a name in"},
      {"from twice import *", "main.bend:1:19:", "is both a name in"},
      {"import twice\ntwice/one = 2", "twice.bend:1:1:", "'twice/one' is already defined"},
  };
  for (const auto& [text, place, message] : kCases) {
    EXPECT_THAT(error_of(text), ::testing::AllOf(HasSubstr(place), HasSubstr(message))) << text;
  }
}

}  // namespace
}  // namespace warpfold::bend
