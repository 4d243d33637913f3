// Kernels are keyed by their text and their target.
#include "jit/cache/kernel_cache.h"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <unordered_map>

#include "jit/cache/disk_cache.h"
#include "jit/cpu/llvm.h"
#include "runtime/core/interrupts.h"
#include "runtime/core/threads.h"

namespace weft::jit {
namespace {

using runtime::plan::KernelFunction;

struct Missing {
  std::string key;
  const std::string* text;
  std::string object;

  std::string name() const { return "weft_kernel_" + key; }
};

std::string key_of(const std::string& text) {
  return digest_of(fmt::format("{} {}\n{}", llvm_version(), features_of(runtime::vector_level()), text));
}

void find_object(Missing& kernel) {
  static const DiskCache disk(DiskCache::default_root());
  if (std::optional<std::string> stored = disk.read(kernel.key)) {
    kernel.object = std::move(*stored);
    return;
  }
  runtime::interruption_point();
  kernel.object = compile_to_object(*kernel.text, kernel.name(), runtime::vector_level());
  disk.write(kernel.key, kernel.object);
}

}  // namespace

std::vector<KernelObject> obtain_objects(std::span<const std::string> texts) {
  std::vector<KernelObject> objects(texts.size());
  runtime::parallel_tasks(std::ssize(texts), [&](int64_t i) {
    Missing kernel{.key = key_of(texts[i]), .text = &texts[i]};
    find_object(kernel);
    objects[i] = {kernel.name(), std::move(kernel.object)};
  });
  return objects;
}

std::vector<KernelFunction> obtain_kernels(std::span<const std::string> texts) {
  static std::mutex mutex;
  static std::unordered_map<std::string, KernelFunction> loaded;
  const std::lock_guard lock(mutex);

  std::vector<std::string> keys;
  std::map<std::string, const std::string*> unknown;
  for (const std::string& text : texts) {
    keys.push_back(key_of(text));
    if (!loaded.contains(keys.back())) unknown.emplace(keys.back(), &text);
  }
  std::vector<Missing> missing;
  for (const auto& [key, text] : unknown) missing.push_back({.key = key, .text = text});
  runtime::parallel_tasks(std::ssize(missing), [&](int64_t i) { find_object(missing[i]); });
  for (const Missing& kernel : missing) loaded.emplace(kernel.key, load_object(kernel.object, kernel.name()));

  std::vector<KernelFunction> functions;
  for (const std::string& key : keys) functions.push_back(loaded.at(key));
  return functions;
}

}  // namespace weft::jit
