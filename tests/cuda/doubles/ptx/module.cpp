#include <fmt/core.h>

#include <mutex>

#include "tests/cuda/doubles/ptx/decoding/cubin.h"
#include "tests/cuda/doubles/ptx/decoding/decode.h"
#include "tests/cuda/doubles/ptx/execution/launch.h"

namespace weft::ptx {
namespace {

class LazyKernel final : public Kernel {
 public:
  LazyKernel(const Source& source, std::string_view name, Cubin::Resources resources) : source_(source) {
    const Function& function = source.functions.at(name);
    signature_.name = name;
    signature_.registers = resources.registers;
    signature_.static_shared_bytes = resources.shared_bytes;
    signature_.most_threads = function.most_threads;
    for (const Declaration& parameter : function.parameters) {
      const size_t offset = round_up(signature_.parameter_bytes, parameter.alignment);
      signature_.parameters.push_back({offset, parameter.bytes});
      signature_.parameter_bytes = offset + parameter.bytes;
    }
  }

  const Signature& signature() const override { return signature_; }

  void launch(Dimensions grid, Dimensions block, size_t dynamic_shared_bytes, std::span<const std::byte> parameters,
              GlobalMemory& memory) const override {
    if (parameters.size() < signature_.parameter_bytes) {
      throw Error(fmt::format("kernel {} takes {} bytes of parameters, and got {}", signature_.name, signature_.parameter_bytes,
                              parameters.size()));
    }
    run_grid({&program(), grid, block, dynamic_shared_bytes, parameters, &memory});
  }

 private:
  const Program& program() const {
    const std::lock_guard lock(mutex_);
    if (!program_) program_ = decode_kernel(source_, signature_);
    return *program_;
  }

  const Source& source_;
  Signature signature_;
  mutable std::mutex mutex_;
  mutable std::optional<Program> program_;
};

class CubinModule final : public Module {
 public:
  explicit CubinModule(Cubin cubin) : architecture_(cubin.architecture), source_(std::move(cubin.ptx)) {
    for (const auto& [name, function] : source_.functions) {
      if (function.is_kernel && function.body) kernels_.try_emplace(name, source_, name, cubin.kernels[std::string(name)]);
    }
  }

  int architecture() const override { return architecture_; }

  const Kernel* kernel(std::string_view name) override {
    const auto found = kernels_.find(name);
    return found == kernels_.end() ? nullptr : &found->second;
  }

 private:
  int architecture_;
  Source source_;
  std::map<std::string_view, LazyKernel> kernels_;
};

}  // namespace

std::unique_ptr<Module> load_module(const void* cubin) { return std::make_unique<CubinModule>(read_cubin(cubin)); }

}  // namespace weft::ptx
