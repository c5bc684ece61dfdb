// Reductions over clusters of lanes, bit for bit against the ascending tree.
#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "device/batch.hpp"

namespace warpfold::testing {
namespace {

struct Cluster {
  int size;
  int stride;

  std::string code() const { return concat('<', size, ", ", stride, '>'); }
};

// A functor and the type that it works on, in device code and as a reference.
struct Operation {
  std::string functor;
  NumberType type;
  Combine reference;
};

Operation built_in(const std::string& kind, const NumberType& type) {
  return {kind, type, reference_kind(kind, type)};
}

// Neither commutative nor associative, so only the very same tree gives the same bits.
constexpr const char* kMix = R"(
struct Mix {
  template <class T> __device__ T operator()(T a, T b) const { return T(a * 5ULL + (b ^ a >> 1) * 3ULL); }
};)";

Operation mix(const std::string& type_name) {
  const NumberType type = type_named(type_name);
  return {"Mix", type, [type](Bits a, Bits b) { return (a * 5 + (b ^ a >> 1) * 3) & type.mask(); }};
}

class Clusters : public OnDevice {
 protected:
  static std::vector<Cluster> all_clusters() {
    std::vector<Cluster> clusters = {{1, 1}};
    for (int size = 2; size <= width(); size *= 2) {
      for (int stride = 1; size * stride <= width(); stride *= 2)
        clusters.push_back({size, stride});
    }
    return clusters;
  }

  // The first warp has ordinary values and the second special ones. The third has the second's
  // complements, or for floats only NaNs.
  std::vector<Row> draw(const NumberType& type, int count) {
    std::vector<Row> rows(count);
    for (Row& row : rows) {
      row = batch_.row([&](int thread) {
        const Bits value = type.draw(random_, thread >= width());
        if (thread < 2 * width()) return value;
        return type.floating() ? value | type.encode(INFINITY) | 1 : ~value & type.mask();
      });
    }
    return rows;
  }

  void add_scalar(const Operation& op, Cluster cluster) {
    const std::vector<Row> rows = draw(op.type, 1);
    batch_.add(concat("io.put(0, cluster_reduce", cluster.code(), "(io.get<", op.type.name,
                      ">(0), ", op.functor, "{}));"),
               rows, 1, [=](int, int thread) {
                 return reference_cluster(rows[0], thread, cluster.size, cluster.stride,
                                          op.reference);
               });
  }

  void add_array(const Operation& op, Cluster cluster, int count, const std::string& call) {
    const std::vector<Row> rows = draw(op.type, count);
    batch_.add(array_code(op, count, call), rows, count, [=](int k, int thread) {
      return reference_cluster(rows[k], thread, cluster.size, cluster.stride, op.reference);
    });
  }

  static std::string array_code(const Operation& op, int count, const std::string& call) {
    return concat(op.type.name, " v[", count, "]; ", op.functor, " op; io.load(v); ", call,
                  "; io.store(v);");
  }

  Batch batch_{width(), 3};
};
WARPFOLD_AT_BOTH_WIDTHS(Clusters);

// There are more clusters than types, so every kind also meets every type.
TEST_P(Clusters, EveryKindOverEveryCluster) {
  std::size_t turn = 0;
  for (const std::string& kind : all_kinds()) {
    const std::vector<NumberType> types = types_for(kind);
    for (const Cluster cluster : all_clusters()) {
      add_scalar(built_in(kind, types[turn++ % types.size()]), cluster);
    }
    if (kind.ends_with('F')) continue;
    for (const char* type : {"int32", "uint32"}) {
      add_scalar(built_in(kind, type_named(type)), {width(), 1});
    }
  }
  batch_.check();
}

TEST_P(Clusters, IdentitiesChangeNothing) {
  for (const std::string& kind : all_kinds()) {
    for (const NumberType& type : types_for(kind)) {
      const std::vector<Row> rows = draw(type, 1);
      // Only a whole reduction promises one NaN, so the other NaNs are replaced here.
      const Bits largest = type.floating() ? type.encode(INFINITY) : type.mask();
      batch_.add(concat("using T = ", type.name, "; const uint64 bits = bit_cast<BitsOf<T>>(", kind,
                        "{}(", kind, "::identity<T>(), io.get<T>(0))), nan = ", type.mask() >> 1,
                        "; io.put(0, (bits & nan) > ", largest, "ULL ? nan : bits);"),
                 rows, 1, [=](int, int thread) {
                   const Bits value = rows[0][thread];
                   return type.floating() ? type.encode(type.decode(value)) : value;
                 });
    }
  }
  batch_.expect_everywhere("And::identity<bool>() && !cluster_reduce<4>(t % 4 != 2, And{})", 1);
  batch_.expect_everywhere("Mul::identity<__half2>()", 0x3c003c00);
  batch_.check();
}

TEST_P(Clusters, FunctorsAndStructsKeepTheirOrder) {
  const char* types[] = {"uint8", "uint16", "uint32", "uint64"};
  int turn = 0;
  for (const Cluster cluster : all_clusters()) add_scalar(mix(types[turn++ % 4]), cluster);

  // Sizes that are no whole number of words, padding, and no default constructor.
  const std::vector<Row> rows = draw(type_named("uint8"), 3);
  for (const auto& [second, third] : {std::pair{"uint8", "uint8"}, {"uint64", "uint16"}}) {
    batch_.add(concat("struct S { uint8 a; ", second, " b; ", third, R"( c;
        __device__ S(uint8 x, uint8 y, uint8 z) : a(x), b(y), c(z) {} };
      const S s = cluster_reduce<8, 2>(S(io.get<uint8>(0), io.get<uint8>(1), io.get<uint8>(2)),
          [](S l, S r) { return S(Mix{}(l.a, r.a), Mix{}(uint8(l.b), uint8(r.b)), Mix{}(uint8(l.c), uint8(r.c))); });
      io.put(0, s.a); io.put(1, s.b); io.put(2, s.c);)"),
               rows, 3, [=](int k, int thread) {
                 return reference_cluster(rows[k], thread, 8, 2, mix("uint8").reference);
               });
  }
  batch_.check(kMix);
}

TEST_P(Clusters, NarrowValuesArePackedAndPairsReduceByPlace) {
  const std::vector<Cluster> clusters = all_clusters();
  std::size_t turn = 0;
  const auto add = [&](const Operation& op) {
    const Cluster cluster = clusters[1 + turn % (clusters.size() - 1)];
    add_array(op, cluster, 2 + static_cast<int>(turn++ % 7),
              concat("cluster_reduce", cluster.code(), "(v, op)"));
  };
  for (const std::string& kind : all_kinds()) {
    for (const char* name : {"int8", "uint16", "__half", "BHalf"}) {
      const auto types = types_for(kind);
      if (std::ranges::count(types, name, &NumberType::name) > 0)
        add(built_in(kind, type_named(name)));
    }
  }
  for (int i = 0; i < 7; ++i) add(mix(i % 2 == 0 ? "uint8" : "uint16"));
  for (const std::string half : {"__half", "__nv_bfloat16"}) {
    for (const char* kind : {"Add", "Mul", "MinNumF", "MaximumF"}) {
      add_array(built_in(kind, type_named(half)), {4, 2}, 2,
                concat("auto p = cluster_reduce<4, 2>(", half,
                       "2{v[0], v[1]}, op); v[0] = p.x; v[1] = p.y"));
    }
  }
  add_array(built_in("Add", type_named("double")), {8, 1}, 3,
            "struct V { double x, y, z; }; auto p = cluster_reduce<8>(V{v[0], v[1], v[2]}, op);"
            "v[0] = p.x; v[1] = p.y; v[2] = p.z");
  batch_.check(kMix);
}

TEST_P(Clusters, HalvingGivesTheButterflysBits) {
  const int counts[] = {1, 2, 3, 4, 5, 7, 8, 12, 16, 32, 33};
  const Operation ops[] = {mix("uint32"), built_in("Add", type_named("float")), mix("uint16"),
                           built_in("MaxNumF", type_named("double"))};
  std::size_t turn = 0;
  for (const Cluster cluster : all_clusters()) {
    for (int repeat = 0; repeat < 2; ++repeat, ++turn) {
      const int count = counts[turn % std::size(counts)];
      const Operation& op = ops[(turn + turn / 4) % 4];
      const std::string scatter = concat("cluster_reduce_scatter", cluster.code(), "(v, op)");
      add_array(op, cluster, count,
                repeat == 0 ? concat("cluster_reduce", cluster.code(), "(v, op)")
                            : concat(scatter, "; cluster_gather", cluster.code(), "(v)"));
      const std::vector<Row> rows = draw(op.type, count);
      batch_.add(concat(array_code(op, count, scatter), "io.put(", count, ", scattered_number",
                        cluster.code(), "(1));"),
                 rows, count + 1, [=](int j, int thread) -> std::optional<Bits> {
                   const int member = thread / cluster.stride % cluster.size;
                   if (j == count) return cluster.size + member;
                   int k = j * cluster.size + member;
                   if (j == 0 && (count & (count - 1)) == 0) k %= count;
                   if (k >= count) return std::nullopt;
                   return reference_cluster(rows[k], thread, cluster.size, cluster.stride,
                                            op.reference);
                 });
    }
  }
  batch_.check(kMix);
}

TEST_P(Clusters, AbsentLanesTakeNoPart) {
  const Operation ops[] = {mix("uint64"), mix("uint8"), built_in("Max", type_named("int32"))};
  int turn = 0;
  for (const Cluster cluster : all_clusters()) {
    for (const int count : {1, 3}) {
      const Operation& op = ops[turn++ % 3];
      std::vector<Row> rows = draw(op.type, count);
      const Bits sparse = random_();
      const Bits masks[] = {random_(), (random_() & sparse) | 4,
                            (Bits{2} << random_() % width()) - 1};
      rows.push_back(batch_.row([&](int thread) { return masks[thread / width()]; }));
      const std::string call =
          concat("const auto mask = io.get<LaneMask>(", count, "); if (mask >> lane_id() & 1) ",
                 count == 1 ? "v[0] = " : "", "cluster_reduce", cluster.code(),
                 count == 1 ? "(v[0], op, mask)" : "(v, op, mask)");
      batch_.add(array_code(op, count, call), rows, count, [=](int k, int thread) {
        const Bits mask = rows[count][thread];
        if ((mask >> thread % width() & 1) == 0) return rows[k][thread];
        return reference_cluster(rows[k], thread, cluster.size, cluster.stride, op.reference, mask,
                                 width());
      });
    }
  }
  batch_.check(kMix);
}

TEST_P(Clusters, IndexIsThatOfTheFirstBestValue) {
  const std::vector<Cluster> clusters = all_clusters();
  std::size_t turn = 0;
  for (const std::string& kind : all_kinds()) {
    if (!kind.starts_with("Min") && !kind.starts_with("Max")) continue;
    const std::vector<NumberType> types = types_for(kind);
    for (int repeat = 0; repeat < 5; ++repeat, ++turn) {
      const NumberType& type = types[turn * 5 % types.size()];
      const Cluster cluster = clusters[turn % clusters.size()];
      const Row values = draw(type, 1)[0];
      Row indices = batch_.row([](int thread) { return thread; });
      std::ranges::shuffle(indices, random_);
      const Combine best_value = reference_kind(kind, type);
      const auto equal = [type](Bits a, Bits b) {
        if (!type.floating()) return a == b;
        return type.decode(a) == type.decode(b) ||
               (std::isnan(type.decode(a)) && std::isnan(type.decode(b)));
      };
      const Combine winner = [=](Bits a, Bits b) {
        if (equal(values[a], values[b])) return indices[a] < indices[b] ? a : b;
        return equal(best_value(values[a], values[b]), values[a]) ? a : b;
      };
      const Row threads = batch_.row([](int thread) { return thread; });
      batch_.add(
          concat(
              "using T = ", type.name, "; using I = ", turn % 2 == 0 ? "int" : "int64",
              "; auto best = reduce_with_index", cluster.code(), "(io.get<T>(0), io.get<I>(1), ",
              kind, "{}); best = WithIndex<", kind, ">{}(WithIndex<", kind,
              ">::identity<Indexed<T, I>>(), best); io.put(0, best.value); io.put(1, best.index);"),
          {values, indices}, 2, [=](int row, int thread) {
            const Bits best =
                reference_cluster(threads, thread, cluster.size, cluster.stride, winner);
            return row == 0 ? values[best] : indices[best];
          });
    }
  }
  batch_.check();
}

}  // namespace
}  // namespace warpfold::testing
