#include "jit/library/header.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "runtime/library/tensors.h"

namespace weft::jit {
namespace {

constexpr std::array<std::string_view, 6> kOwnSuffixes{"create", "save", "load", "destroy", "error", "model"};

// Only DLPack's layouts, for a machine without its header. They take its guard, so that a later one declares nothing twice.
constexpr std::string_view kTensorTypes = R"(#if !defined(DLPACK_DLPACK_H_) && defined(__has_include)
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif
#endif

#ifndef DLPACK_DLPACK_H_
#define DLPACK_DLPACK_H_
typedef enum { kDLCPU = 1, kDLCUDA = 2, kDLCUDAHost = 3 } DLDeviceType;
typedef enum { kDLInt = 0, kDLUInt = 1, kDLFloat = 2, kDLBfloat = 4, kDLBool = 6 } DLDataTypeCode;
typedef struct { DLDeviceType device_type; int32_t device_id; } DLDevice;
typedef struct { uint8_t code; uint8_t bits; uint16_t lanes; } DLDataType;
typedef struct {
  void *data;
  DLDevice device;
  int32_t ndim;
  DLDataType dtype;
  int64_t *shape;
  int64_t *strides;
  uint64_t byte_offset;
} DLTensor;
typedef struct DLManagedTensor {
  DLTensor dl_tensor;
  void *manager_ctx;
  void (*deleter)(struct DLManagedTensor *self);
} DLManagedTensor;
#endif
)";

constexpr std::string_view kHeader = R"(/* The interface of lib{0}.so, written by `weft build`.
 *
 * Each int is 0 on success, and otherwise {0}_error says what went wrong.
 * Inputs may have any strides. Outputs are contiguous and yours: release each by calling its deleter.
 * Separate models may be used from separate threads at once. */
#ifndef WEFT_LIBRARY_{0}_H
#define WEFT_LIBRARY_{0}_H

#include <stddef.h>
#include <stdint.h>

{1}
#ifdef __cplusplus
extern "C" {{
#endif

typedef struct {0}_model {0}_model;

/* A new model has the state that the script had at its end. */
int {0}_create({0}_model **model);
void {0}_destroy({0}_model *model);

{2}/* The state, as safetensors. A call that fails changes neither the file nor the model. */
int {0}_save({0}_model *model, const char *path);
int {0}_load({0}_model *model, const char *path);

/* This thread's latest error. Its next one overwrites the text. */
const char *{0}_error(void);

#ifdef __cplusplus
}}
#endif

#endif
)";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) { return c == '_' || is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool is_identifier(const std::string& text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word_character);
}

// Such as `timer_create`, which the library would take over for its whole process.
std::string find_clash(const std::string& symbol) {
  return dlsym(RTLD_DEFAULT, symbol.c_str()) != nullptr ? symbol + " is already a function of the system's libraries" : "";
}

}  // namespace

std::string find_fault_in_name(const std::string& name) {
  if (!is_identifier(name)) return fmt::format("'{}' is no C identifier", name);
  for (const std::string_view suffix : kOwnSuffixes) {
    if (std::string clash = find_clash(fmt::format("{}_{}", name, suffix)); !clash.empty()) return clash;
  }
  return "";
}

std::string find_fault_in_entry(const std::string& name, const std::string& entry) {
  if (!is_identifier(entry)) return "it is no C identifier";
  if (std::ranges::count(kOwnSuffixes, entry) > 0) return fmt::format("{}_{} is part of every library", name, entry);
  return find_clash(name + "_" + entry);
}

std::string signature_of(const std::string& name, const std::string& entry) {
  return fmt::format(
      "int {0}_{1}({0}_model *model, const DLTensor *inputs, size_t n_inputs,\n"
      "    DLManagedTensor **outputs, size_t n_outputs)",
      name, entry);
}

std::string declare_entry(const std::string& name, const runtime::library::Entry& entry) {
  using runtime::library::describe;
  std::string text = fmt::format("/* n_inputs is {}, and n_outputs is {}.\n", entry.parameters.size(), entry.result_count);
  for (size_t i = 0; i < entry.parameters.size(); ++i) {
    const auto& [label, dtype, device, sizes] = entry.parameters[i];
    text += fmt::format(" *   inputs[{}]: {}{}{} on {}\n", i, is_identifier(label) ? label + ", " : "", name_of(dtype),
                        describe(sizes), describe(device));
  }
  for (size_t i = 0; i < entry.result_count; ++i) {
    const auto& [dtype, device, rank] = entry.variants[0].results[i];
    text += fmt::format(" *   outputs[{}]: {} of rank {} on {}\n", i, name_of(dtype), rank, describe(device));
  }
  return text + " */\n" + signature_of(name, entry.name) + ";\n";
}

std::string write_header(const std::string& name, std::span<const std::string> declarations) {
  std::string entries;
  for (const std::string& declaration : declarations) entries += declaration + "\n";
  return fmt::format(kHeader, name, kTensorTypes, entries);
}

}  // namespace weft::jit
