// IREE's layout text and the presets' names.
#include <gmock/gmock.h>

#include "layout/nested_text.hpp"
#include "layout/presets.hpp"
#include "warpfold/device/presets.cuh"

namespace warpfold::layout {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const std::string kFields =
    "subgroup_tile = [1, 1], batch_tile = [1, 1], outer_tile = [2, 1], thread_tile = [8, 4], "
    "element_tile = [1, 2], subgroup_strides = [0, 0], thread_strides = [4, 1]";
const std::string kAttribute = "#iree_vector_ext.nested_layout<" + kFields + ">";

std::string replaced(const std::string& old_text, const std::string& new_text) {
  return std::string(kAttribute).replace(kAttribute.find(old_text), old_text.size(), new_text);
}

TEST(LayoutText, IsReadAsPeopleWriteIt) {
  for (const std::string& text :
       {kAttribute, kFields, "<" + kFields + ">", "nested_layout<" + kFields + ">",
        "#layout = " + kAttribute, "\xEF\xBB\xBF// mma\r\n" + kAttribute + "\r\n",
        replaced(", batch_tile = ", ", // [9]\r\n\tbatch_tile="), replaced("[0, 0]", "[1, 1]")}) {
    EXPECT_EQ(print_nested(parse_nested(text)), kAttribute) << text;
  }
  EXPECT_EQ(print_nested(device::mma_sync_form()), kAttribute);
  EXPECT_EQ(parse_nested(print_nested({})).rank(), 0);
}

TEST(LayoutText, ErrorsPointAtTheirCause) {
  const auto expect = [](const std::string& text, const std::string& at, const std::string& words) {
    try {
      parse_nested(text);
      ADD_FAILURE() << text;
    } catch (const SyntaxError& error) {
      EXPECT_EQ(text.substr(error.offset(), at.size()), at) << error.what();
      EXPECT_THAT(error.reason(), HasSubstr(words));
    }
  };
  expect(replaced("batch_tile", "batches"), "batches", "expected 'batch_tile'");
  expect(replaced("[8, 4]", "[8]"), "[8]", "has length 1");
  expect(replaced("[8, 4]", "[8, x]"), "x]", "expected an integer");
  expect(replaced("[8, 4]", "[8.5, 4]"), ".5", "expected ',' or ']'");
  expect(replaced("[8, 4]", "[8, 4294967300]"), "42949", "does not fit");
  expect(replaced("[8, 4]", "[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,7]"), "7]", "at most 16 axes");
  expect(kAttribute + " more", "more", "unexpected text");
  expect("#gpu.layout<>", "gpu", "nested_layout");
  EXPECT_THAT([] { parse_nested("<\n subgroup_tile = [\x1b]"); },
              ThrowsMessage<ValueError>("2:19: expected an integer\n   subgroup_tile = [?]\n" +
                                        std::string(20, ' ') + "^"));
  for (std::size_t length = 0; length < kAttribute.size(); ++length) {
    EXPECT_THROW(parse_nested(kAttribute.substr(0, length)), SyntaxError);
  }
}

TEST(PresetNames, GiveTheirLayouts) {
  for (const PresetName& known : preset_names()) {
    const Preset preset = find_preset(known.name);
    EXPECT_TRUE(looks_like_preset(known.name));
    EXPECT_EQ(device::nested_layout(preset.form).lanes(), preset.width) << known.name;
  }
  EXPECT_FALSE(looks_like_preset(kFields));
  EXPECT_EQ(find_preset("wgmma:128x24").form, device::wgmma_form(24, 2));
  EXPECT_EQ(find_preset("wgmma:128x24").expression, "wgmma_layout(24, 2)");
  EXPECT_EQ(find_preset("quad", 32).form, device::quad_form(32));
  EXPECT_THAT([] { find_preset("mma"); }, ThrowsMessage<ValueError>(HasSubstr("mma.sync")));
  EXPECT_THAT([] { find_preset("wgmma:64x12"); }, ThrowsMessage<ValueError>(HasSubstr("of 64x8")));
  for (const char* name : {"wgmma:", "wgmma:64", "wgmma:64x", "wgmma:x8", "wgmma:-64x8",
                           "wgmma:64x8x", "wgmma:64x99999999999"}) {
    EXPECT_THAT([=] { find_preset(name); }, ThrowsMessage<ValueError>(HasSubstr("ROWSxCOLUMNS")));
  }
}

}  // namespace
}  // namespace warpfold::layout
