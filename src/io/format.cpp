#include "io/format.hpp"

#include "io/mapped_file.hpp"
#include "io/npy.hpp"

namespace warpfold::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kPickleAdvice =
    "this is a pickle, such as a PyTorch checkpoint, which cannot be read without running its "
    "code; convert it with safetensors.torch.save_file(torch.load(path, weights_only=True), "
    "'model.safetensors')";
constexpr std::string_view kCompressedAdvice = "this file is compressed; decompress it first";
constexpr std::string_view kPageAdvice =
    "this is a web page, as a failed download leaves; download the file itself again";
constexpr std::string_view kWideTextAdvice =
    "this is UTF-16 text; save an index as UTF-8, and copy tensor files as binary";

struct Signature {
  std::string_view start;
  std::string_view advice;
};

constexpr Signature kSignatures[] = {
    {"version https://git-lfs",
     "this is a Git LFS pointer, not the data; run 'git lfs pull' in its repository"},
    {"\x80\x02", kPickleAdvice},
    {"\x80\x03", kPickleAdvice},
    {"\x80\x04", kPickleAdvice},
    {"\x80\x05", kPickleAdvice},
    {"\x1f\x8b", kCompressedAdvice},
    {"\x28\xb5\x2f\xfd", kCompressedAdvice},
    {"\xfd\x37zXZ", kCompressedAdvice},
    {"BZh", kCompressedAdvice},
    {"GGUF", "this is a GGUF model; use the model's .safetensors files"},
    {"\x89HDF", "this is an HDF5 file; save its arrays as .npy or .safetensors"},
    {"<!DOCTYPE", kPageAdvice},
    {"<!doctype", kPageAdvice},
    {"<html", kPageAdvice},
    {"\xff\xfe", kWideTextAdvice},
    {"\xfe\xff", kWideTextAdvice},
};

// The first bytes are a length, which may spell any short signature. No text, and none of the
// other formats, has these zeros and then a brace.
bool is_safetensors(std::string_view bytes) {
  return bytes.size() > 8 && bytes.substr(4, 5) == "\0\0\0\0{"sv;
}

bool is_json_object(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  const std::size_t first = bytes.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && bytes[first] == '{' &&
         bytes.substr(0, 8).find('\0') == std::string_view::npos;
}

// A zip archive names its first member near its start.
std::string_view zip_advice(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 512);
  if (start.find(".npy") != std::string_view::npos) {
    return "this is an .npz archive; unzip it, and pass the .npy files inside";
  }
  if (start.find(".pkl") != std::string_view::npos) return kPickleAdvice;
  return "this is a zip archive; unzip it, and pass the .npy or .safetensors files inside";
}

}  // namespace

Format detect_format(std::string_view bytes, const std::filesystem::path& path) {
  if (bytes.empty()) throw_file_error(path, "the file is empty");
  if (bytes.starts_with(kNpyMagic)) return Format::kNpy;
  if (is_safetensors(bytes)) return Format::kSafetensors;
  if (is_json_object(bytes)) return Format::kShardIndex;
  if (bytes.starts_with("PK\x03\x04")) throw_file_error(path, zip_advice(bytes));
  for (const Signature& signature : kSignatures) {
    if (bytes.starts_with(signature.start)) throw_file_error(path, signature.advice);
  }
  // Their readers can say more closely what is wrong.
  if (path.extension() == ".json") return Format::kShardIndex;
  if (path.extension() == ".safetensors") return Format::kSafetensors;
  throw_file_error(path,
                   "this is not a .npy file, a .safetensors file or a checkpoint's index; "
                   "save the data with numpy.save or safetensors");
}

}  // namespace warpfold::io
