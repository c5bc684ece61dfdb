#include "warpfold/device/net/arithmetic.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <string>

#include "net/books.hpp"
#include "net/print.hpp"
#include "net/random.hpp"
#include "net/reference_numbers.hpp"

namespace warpfold::net::testing {
namespace {

Number number_of(const std::string& text) {
  return book_of("@main = " + text).definitions[0].net.root.value;
}

std::string text_of(std::optional<Number> number) {
  return number ? print_number(*number) : "fails";
}

std::optional<Number> combined(Number a, Number b) {
  Number result = 0;
  return combine(a, b, result) ? std::optional(result) : std::nullopt;
}

TEST(Arithmetic, GivesKnownValues) {
  const char* const cases[][3] = {
      {"[-3]", "10", "16777209"},
      {"[:-3]", "10", "7"},
      {"[*4097]", "4097", "8193"},
      {"[<<1]", "33", "2"},
      {"[<<1]", "24", "0"},
      {"[:>>4]", "256", "16"},
      {"[/1]", "0", "fails"},
      {"[:%0]", "+5", "fails"},
      {"[/-7]", "+2", "-3"},
      {"[%-7]", "+2", "-1"},
      {"[/-8388608]", "-1", "-8388608"},
      {"[<-1]", "+1", "1"},
      {"[<-1]", "1", "0"},
      {"[<<+1]", "+1", "+0"},
      {"[/1.0]", "-0.0", "-inf"},
      {"[/0.0]", "0.0", "+NaN"},
      {"[%-5.5]", "2.0", "-1.5"},
      {"[= +NaN]", "+NaN", "0"},
      {"[|2.0]", "1024.0", "10.0"},
      {"[^-2.0]", "-3.0", "-0.125"},
      {"[&0.0]", "-1.0", "3.1416016"},
      {"[:<<1.0]", "1.0", "0.0"},
      {"[f24]", "65537", "65536.0"},
      {"[u24]", "-1", "16777215"},
      {"[u24]", "-1.5", "0"},
      {"[i24]", "-1.5", "-1"},
      {"[i24]", "+inf", "+8388607"},
      {"[i24]", "+NaN", "+0"},
      {"[+]", "-1", "[+0x0FFFFFF]"},
      {"[*]", "[+5]", "[*0x0000005]"},
      {"[i24]", "[+5]", "+5"},
      {"[+]", "[u24]", "0"},
      {"[+1]", "[+1]", "0"},
      {"1.0", "2.0", "0"},
  };
  for (const auto& [a, b, expected] : cases) {
    EXPECT_EQ(text_of(combined(number_of(a), number_of(b))), expected) << a << " " << b;
    EXPECT_EQ(text_of(reference_combine(number_of(a), number_of(b))), expected) << a << " " << b;
  }
}

TEST(Arithmetic, AgreesWithTheReferenceInEitherOrder) {
  Random random(1);
  for (int round = 0; round < 100'000; ++round) {
    Number a = random.any_number();
    const Number b = random.any_number();
    if (is_type(kind_of(b)) && random.percent(70)) {
      const auto op = static_cast<NumberKind>(4 + random.below(19));
      a = make_number(op, payload_of(random.number(kind_of(b))));
    }
    const std::optional<Number> expected = reference_combine(a, b);
    ASSERT_EQ(combined(a, b), expected) << print_number(a) << " " << print_number(b);
    ASSERT_EQ(combined(b, a), expected) << print_number(b) << " " << print_number(a);
  }
}

TEST(Arithmetic, NarrowsEveryNaNToOne) {
  for (const uint32 bits : {0x7F800001U, 0x7FC00000U, 0xFFC00000U, 0x7FFFFFFFU, 0xFFFFFFFFU}) {
    EXPECT_EQ(narrow_f24(std::bit_cast<float>(bits)), 0x7FC001);
  }
}

struct FloatFunction {
  const char* name;
  float (*ours)(float, float);
  double (*exact)(double, double);
};

constexpr FloatFunction kFunctions[] = {
    {"fmod", float_fmod, [](double x, double y) { return std::fmod(x, y); }},
    {"atan2", float_atan2, [](double x, double y) { return std::atan2(x, y); }},
    {"pow", float_pow, [](double x, double y) { return std::pow(x, y); }},
    {"log", [](float x, float) { return float_log(x); },
     [](double x, double) { return std::log(x); }},
    {"sin", [](float x, float) { return float_sin(x); },
     [](double x, double) { return std::sin(x); }},
    {"tan", [](float x, float) { return float_tan(x); },
     [](double x, double) { return std::tan(x); }},
};

void expect_rounded_as_the_library(float x, float y) {
  for (const FloatFunction& function : kFunctions) {
    const float ours = function.ours(x, y);
    const auto exact = static_cast<float>(function.exact(x, y));
    if (std::isnan(ours) && std::isnan(exact)) continue;
    EXPECT_EQ(std::bit_cast<uint32>(ours), std::bit_cast<uint32>(exact))
        << function.name << " of " << x << " and " << y << " is " << exact << ", not " << ours;
  }
}

TEST(FloatFunctions, GiveTheLibrarysSpecialValues) {
  using Limits = std::numeric_limits<float>;
  std::vector<float> values;
  // 16367173 * 2^72 is the float that lies nearest to a multiple of pi/2.
  for (const float value :
       {0.0F, Limits::denorm_min(), Limits::min(), 0.5F, 1.0F, 1.5707964F, 2.0F, 3.0F, 3.1415927F,
        17.0F, 257.0F, 16777215.0F, 16777216.0F, 16367173 * 0x1p72F, 0x1.FFFEp127F,
        Limits::infinity(), Limits::quiet_NaN()}) {
    values.insert(values.end(), {value, -value});
  }
  for (const float x : values) {
    for (const float y : values) expect_rounded_as_the_library(x, y);
  }
}

TEST(FloatFunctions, APowerOfAHalfIsTheSquareRoot) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  EXPECT_EQ(std::bit_cast<uint32>(float_pow(-0.0F, 0.5F)), 0U);  // Unlike the root of -0.
  EXPECT_EQ(float_pow(kInfinity, 0.5F), kInfinity);
  EXPECT_EQ(float_pow(-kInfinity, 0.5F), kInfinity);
  EXPECT_TRUE(std::isnan(float_pow(-4, 0.5F)));
  EXPECT_TRUE(std::isnan(float_pow(std::numeric_limits<float>::quiet_NaN(), 0.5F)));
  for (uint32 payload = 0; payload < 0x7F8000; payload += 101) {
    const float x = widen_f24(payload);
    ASSERT_EQ(float_pow(x, 0.5F), static_cast<float>(std::pow(double{x}, 0.5))) << x;
  }
}

TEST(FloatFunctions, RoundAsTheLibraryDoes) {
  Random random(2);
  const auto value = [&] {
    if (random.percent(40)) return std::bit_cast<float>(static_cast<uint32>(random.bits()));
    return static_cast<float>(random.below(1 << 20)) / random.pick({0x1p16F, -0x1p16F, 0x1p19F});
  };
  for (int round = 0; round < 30'000 && !HasFailure(); ++round) {
    const float x = value();
    expect_rounded_as_the_library(x, value());
  }
}

}  // namespace
}  // namespace warpfold::net::testing
