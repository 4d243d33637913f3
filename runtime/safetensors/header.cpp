// All the JSON of a safetensors file: its header, and the nesting that Weft keeps in the header's metadata.
#include "runtime/safetensors/header.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace weft::runtime {
namespace {

using Json = nlohmann::json;
using Kind = Nesting::Kind;

constexpr const char* kMetadataKey = "__metadata__";
constexpr const char* kVersionKey = "weft.version";
constexpr const char* kNestingKey = "weft.nesting";
constexpr const char* kVersion = "1";

// In the order of DType.
constexpr std::array<std::string_view, kDTypes.size()> kDTypeCodes{"BOOL", "U8",  "I8",   "U16", "I32",
                                                                   "I64",  "F16", "BF16", "F32", "F64"};

std::string text_of(const Json& json) {
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    throw std::invalid_argument("a key or a string that is not valid UTF-8 cannot be saved");
  }
}

bool is_count(const Json& json) { return json.is_number_unsigned() && json.get<uint64_t>() <= INT64_MAX; }

bool is_count_list(const Json& json) { return json.is_array() && std::all_of(json.begin(), json.end(), is_count); }

DType parse_dtype(const std::string& code, const std::string& name, const std::string& path) {
  for (size_t i = 0; i < kDTypeCodes.size(); ++i) {
    if (kDTypeCodes[i] == code) return static_cast<DType>(i);
  }
  throw std::runtime_error(fmt::format("cannot load '{}': tensor '{}' has the dtype {}, which Weft lacks", path, name, code));
}

HeaderEntry parse_entry(const std::string& name, const Json& json, const std::string& path) {
  if (!json.is_object() || !json.contains("dtype") || !json.contains("shape") || !json.contains("data_offsets")) {
    throw_damaged(path, fmt::format("tensor '{}' lacks a dtype, a shape or data_offsets", name));
  }
  const Json &code = json.at("dtype"), &shape = json.at("shape"), &offsets = json.at("data_offsets");
  if (!code.is_string() || !is_count_list(shape) || !is_count_list(offsets) || offsets.size() != 2) {
    throw_damaged(path, fmt::format("tensor '{}' has a malformed dtype, shape or data_offsets", name));
  }
  HeaderEntry entry{
      name, parse_dtype(code.get<std::string>(), name, path), {}, offsets[0].get<uint64_t>(), offsets[1].get<uint64_t>()};
  auto bytes = static_cast<int64_t>(size_of(entry.dtype));
  for (const Json& size : shape) {
    entry.sizes.push_back(size.get<int64_t>());
    // The strides of an empty tensor must fit too.
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(entry.sizes.back(), 1), &bytes)) {
      throw_damaged(path, fmt::format("the shape of tensor '{}' overflows", name));
    }
  }
  if (std::ranges::count(entry.sizes, 0) > 0) bytes = 0;
  if (entry.end < entry.begin || entry.end - entry.begin != static_cast<uint64_t>(bytes)) {
    throw_damaged(path,
                  fmt::format("tensor '{}' needs {} bytes, but its offsets are {} and {}", name, bytes, entry.begin, entry.end));
  }
  return entry;
}

Metadata parse_metadata(const Json& json, const std::string& path) {
  Metadata metadata;
  if (json.is_null()) return metadata;
  if (!json.is_object()) throw_damaged(path, "its metadata is not a JSON object");
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (!item->is_string()) throw_damaged(path, fmt::format("its metadata entry '{}' is not a string", item.key()));
    metadata[item.key()] = item->get<std::string>();
  }
  return metadata;
}

// What JSON has a spelling for stands as itself. The rest is an array that starts with a tag.
Json encode(const Nesting& nesting) {
  const char* tag = "dict";
  switch (nesting.kind) {
    case Kind::None:
      return nullptr;
    case Kind::Bool:
      return nesting.integer != 0;
    case Kind::Int:
      return nesting.integer;
    case Kind::Float:
      return std::isfinite(nesting.real) ? Json(nesting.real) : Json::array({"float_bits", std::bit_cast<int64_t>(nesting.real)});
    case Kind::Text:
      return nesting.text;
    case Kind::Tensor:
      return Json::array({"tensor", nesting.text, nesting.integer != 0});
    case Kind::List:
      tag = "list";
      break;
    case Kind::Tuple:
      tag = "tuple";
      break;
    case Kind::Dict:
      break;
  }
  Json array = Json::array({tag});
  for (const Nesting& item : nesting.items) array.push_back(encode(item));
  return array;
}

Nesting decode(const Json& json, int depth, const std::string& path) {
  if (json.is_null()) return {};
  if (json.is_boolean()) return {.kind = Kind::Bool, .integer = json.get<bool>() ? 1 : 0};
  if (json.is_number_integer()) return {.kind = Kind::Int, .integer = json.get<int64_t>()};
  if (json.is_number_float()) return {.kind = Kind::Float, .real = json.get<double>()};
  if (json.is_string()) return {.kind = Kind::Text, .text = json.get<std::string>()};
  const bool tagged = json.is_array() && !json.empty() && json[0].is_string() && depth <= Nesting::kMaxDepth;
  const std::string tag = tagged ? json[0].get<std::string>() : "";
  if (tag == "float_bits" && json.size() == 2 && json[1].is_number_integer()) {
    return {.kind = Kind::Float, .real = std::bit_cast<double>(json[1].get<int64_t>())};
  }
  if (tag == "tensor" && json.size() == 3 && json[1].is_string() && json[2].is_boolean()) {
    return {.kind = Kind::Tensor, .integer = json[2].get<bool>() ? 1 : 0, .text = json[1].get<std::string>()};
  }
  if (tag != "list" && tag != "tuple" && (tag != "dict" || json.size() % 2 == 0)) {
    throw_damaged(path, "the nesting in its metadata is malformed");
  }
  Nesting container{.kind = tag == "list" ? Kind::List : tag == "tuple" ? Kind::Tuple : Kind::Dict};
  for (size_t i = 1; i < json.size(); ++i) {
    const bool is_key = container.kind == Kind::Dict && i % 2 == 1;
    if (is_key && !json[i].is_string() && !json[i].is_number_integer()) throw_damaged(path, "its metadata has a malformed key");
    container.items.push_back(decode(json[i], depth + 1, path));
  }
  return container;
}

}  // namespace

void throw_damaged(const std::string& path, const std::string& cause) {
  throw std::runtime_error(fmt::format("cannot load '{}' as safetensors: {}", path, cause));
}

Header parse_header(std::string_view text, const std::string& path) {
  const Json json = Json::parse(text.begin(), text.end(), nullptr, false);
  if (!json.is_object()) throw_damaged(path, "its header is not a valid JSON object");
  Header header;
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (item.key() == kMetadataKey) {
      header.metadata = parse_metadata(*item, path);
    } else {
      header.entries.push_back(parse_entry(item.key(), *item, path));
    }
  }
  return header;
}

std::string format_header(const Header& header) {
  Json json = Json::object();
  for (const auto& [key, value] : header.metadata) json[kMetadataKey][key] = value;
  for (const HeaderEntry& entry : header.entries) {
    if (entry.name == kMetadataKey || json.contains(entry.name)) {
      throw std::invalid_argument(fmt::format("the tensor name '{}' is taken", entry.name));
    }
    Json& item = json[entry.name];
    item["dtype"] = std::string(kDTypeCodes[static_cast<size_t>(entry.dtype)]);
    item["shape"] = std::vector<int64_t>(entry.sizes.begin(), entry.sizes.end());
    item["data_offsets"] = Json::array({entry.begin, entry.end});
  }
  return text_of(json);
}

Metadata nesting_to_metadata(const Nesting& nesting) {
  // Some readers refuse a file whose metadata does not name the framework that its tensors are laid out for.
  return {{"format", "pt"}, {kVersionKey, kVersion}, {kNestingKey, text_of(encode(nesting))}};
}

Nesting nesting_of(const SafetensorsFile& file, const std::string& path) {
  const auto version = file.metadata.find(kVersionKey);
  if (version == file.metadata.end()) {
    Nesting flat{.kind = Kind::Dict};
    for (const StoredTensor& tensor : file.tensors) {
      flat.items.push_back({.kind = Kind::Text, .text = tensor.name});
      flat.items.push_back({.kind = Kind::Tensor, .text = tensor.name});
    }
    return flat;
  }
  if (version->second != kVersion) {
    throw std::runtime_error(fmt::format("cannot load '{}': it has format version {}, and this Weft reads version {}", path,
                                         version->second, kVersion));
  }
  const auto found = file.metadata.find(kNestingKey);
  const std::string_view text = found == file.metadata.end() ? std::string_view() : found->second;
  return decode(Json::parse(text.begin(), text.end(), nullptr, false), 0, path);
}

}  // namespace weft::runtime
