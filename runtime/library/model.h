// What NAME_create makes: a state, and the plans that run over it.
#pragma once

#include <mutex>

#include "runtime/library/arguments.h"
#include "runtime/library/state.h"
#include "runtime/plan/executor.h"

namespace weft::runtime::library {

// Calls from several threads take turns.
class Model {
 public:
  explicit Model(const Image& image);

  void call(size_t entry, const DLTensor* inputs, size_t input_count, DLManagedTensor** outputs, size_t output_count);
  void save(const std::string& path);
  void load(const std::string& path);

 private:
  struct Runner {
    const Variant& variant;
    std::unique_ptr<plan::Executor> executor;
    std::vector<ScalarSlot> slots;
  };

  Runner& choose(size_t entry, const Arguments& arguments);
  void run(Runner& runner, Arguments& arguments, std::span<Memory> results, std::span<ScalarSlot> sizes);
  void wait_for_gpus() const;
  std::string describe_failure(const plan::LateFailure& failure) const;

  const Description& description_;
  std::mutex mutex_;
  State state_;
  std::vector<std::vector<Runner>> runners_;  // for each entry and variant
};

}  // namespace weft::runtime::library
