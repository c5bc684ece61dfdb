// warpfold compile, check and desugar, and Bend's gen-hvm, gen-c and gen-cu.
#include <algorithm>
#include <memory>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/console.hpp"
#include "cli/net_source.hpp"
#include "cli/verbs.hpp"
#include "net/cuda/source.hpp"
#include "net/emit/source.hpp"
#include "net/lower/lower.hpp"
#include "net/optimise/optimise.hpp"
#include "net/print.hpp"

namespace warpfold::cli {
namespace {

enum class Product : std::uint8_t { kNothing, kTerms, kNets, kHostSource, kCudaSource };

struct CompileRequest {
  Product product;
  SourceRequest source{};
  std::string destination{};
  bool ignored = false;
};

std::string text_of(const CompileRequest& request) {
  const bool is_source = request.product >= Product::kHostSource;
  // Nets that are to be read stay as the compiler made them.
  LoadedProgram program = load_program(
      request.source, is_source ? DefaultOptimisations{} : DefaultOptimisations{.bend = {}});
  if (!request.source.bend.dump.empty()) return std::move(program.compiled.dump);
  if (request.product == Product::kNothing) return "";

  net::Book& book = program.compiled.book;
  if (is_source && !program.compiled.has_entry) {
    throw ValueError("there is no entry point to generate code for; define main, or use -e");
  }
  net::optimise(book, program.optimisations);
  if (!is_source) return net::print_book(book);
  const net::Program fused = net::fused_program(book, false);
  if (request.product == Product::kHostSource) return net::emit_host_source(fused, book.main);
  return net::cuda_source(fused, book.main).kernel.text;
}

void run(const CompileRequest& request) {
  std::string text = text_of(request);
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  if (request.destination.empty()) return print(text);
  std::error_code missing;
  if (std::filesystem::equivalent(request.destination, request.source.path, missing)) {
    throw FileError(concat("'", request.destination, "' is the input; give -o another name"));
  }
  write_file_atomically(request.destination, {text});
}

void add_dump_flag(const Command& verb, std::string& dump) {
  verb.option("--dump", "PASS", "Bend: print the program as it is after this pass",
              [&dump](const std::string& name) {
                const std::vector<std::string_view> names = bend::pass_names();
                if (std::ranges::count(names, name) == 0) {
                  throw UsageError(concat("unknown pass '", name, "'; ", suggest(name, names)));
                }
                dump = name;
              });
}

void add_verb(const Command& program, std::string_view name, std::string_view summary,
              Product product) {
  const bool is_bends = name.starts_with("gen-");
  const Command verb = program.verb(name, summary, is_bends ? kBendGroup : kNetGroup);
  const auto request = std::make_shared<CompileRequest>(CompileRequest{.product = product});
  bend::CompileOptions& options = request->source.bend;
  if (product == Product::kTerms) options.dump = bend::kLastPassOnTerms;
  if (product == Product::kCudaSource) options.net_size_limit = bend::kNetSizeLimitOnCuda;

  verb.example(concat("warpfold ", name, " sort.bend"));
  add_source_flags(verb, request->source);
  add_dump_flag(verb, options.dump);
  verb.flag("-p,--pretty", "Bend: print terms over several lines", options.pretty);
  verb.option("-o,--output", "FILE", "Write to this file",
              [request](const std::string& path) { request->destination = path; });
  if (is_bends) verb.flag("-i,--io", "Ignored, since IO is always there", request->ignored);
  verb.action([request] { run(*request); });
}

}  // namespace

void add_compile_verbs(const Command& program) {
  add_verb(program, "compile", "Print a program's nets, as an .hvm file", Product::kNets);
  add_verb(program, "check", "Report a program's errors and warnings", Product::kNothing);
  add_verb(program, "desugar", "Print a Bend program as lambda terms", Product::kTerms);
  add_verb(program, "gen-hvm", "The same as compile", Product::kNets);
  add_verb(program, "gen-c", "Print the C++ that the native engine compiles", Product::kHostSource);
  add_verb(program, "gen-cu", "Print the CUDA that the GPU engine compiles", Product::kCudaSource);
}

}  // namespace warpfold::cli
