// Seeding, saving and restoring the random state, and `weft.Generator`.
#include "frontend/ops/creation/generator.h"

#include "frontend/ops/creation.h"
#include "frontend/ops/creation/options.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/reductions.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/structural.h"
#include "frontend/ops/types/types.h"
#include "frontend/tensors/modes.h"

namespace weft::frontend {
namespace {

static_assert(Modes::kDraws == Modes::kSeed + 1);

class GeneratorObject final : public lang::FixedRecord<GeneratorObject, lang::Kind::OtherRecord, 3> {
 public:
  enum Field : uint32_t { kSeed, kDraws, kDevice };
  using FixedRecord::FixedRecord;

  bool is_counter(uint32_t index) const override { return index != kDevice; }
};

lang::Class* generator_class = nullptr;
// Stands for the state in Modes. It lives as long as the process.
GeneratorObject* default_generator = nullptr;

// The state is the seed and the count of draws as 16 bytes, low ones first. Ops pack it, so that a trace need not break.
constexpr int kWordBytes = 8;
constexpr int kByteBits = 8;

Tensor byte_shifts() { return iota(kWordBytes, Device()) * kByteBits; }

Value get_state(const RandomSource& source) {
  const Tensor words = tensor_from_data(to_tuple(Sizes{source.seed(), source.draws()}), DType::Int64, Device());
  const Tensor bytes = run_pointwise(Function::ShiftRight, {unsqueeze(words, 1), byte_shifts()}, DType::Int64);
  return convert(reshape(bytes, {2 * kWordBytes}), DType::UInt8).value();
}

void set_state(const RandomSource& source, const Tensor& state) {
  if (state.dtype() != DType::UInt8) raise(Error::TypeError, "RNG state must be a torch.ByteTensor");
  if (!expect(equal(state.element_count(), 2 * kWordBytes))) {
    raise(Error::RuntimeError, "Expected an RNG state of {} bytes from get_rng_state, but got {}", 2 * kWordBytes,
          describe(state.element_count()));
  }
  const Tensor words =
      sum(run_pointwise(Function::ShiftLeft, {reshape(state, {2, kWordBytes}), byte_shifts()}, DType::Int64), {1});
  source.reset(read_item(select(words, 0, 0)).as_size(), read_item(select(words, 0, 1)).as_size());
}

Size seed_argument(const OpArguments& a, size_t index) {
  const Scalar seed = a.scalar(index);
  return (seed.is_float() ? ir::apply(runtime::ScalarOp::ToInt, seed) : seed).as_size();
}

Ref<GeneratorObject> make_generator(Device device) {
  Ref<GeneratorObject> generator = lang::make<GeneratorObject>(generator_class);
  generator->set(GeneratorObject::kSeed, 0);
  generator->set(GeneratorObject::kDraws, 0);
  generator->set(GeneratorObject::kDevice, device_value(device));
  return generator;
}

void define_generator_class(const OpTable& ops) {
  generator_class = lang::define_class("Generator", "torch");
  ops.library.weft.define("Generator", generator_class);
  const Ref<GeneratorObject> global = make_generator(Device());
  global->retain();
  default_generator = global.get();
  ops.library.weft.define("default_generator", global);
  const auto method = [](const char* signature, Value (*body)(const OpArguments&)) {
    lang::define_method(
        *generator_class, signature, [body](const lang::Arguments& a) { return body(OpArguments(a)); },
        lang::Tracing::KeepsSymbols);
  };
  lang::define_static_method(*generator_class, "__new__(cls, device=None)", [](const lang::Arguments& a) {
    return make_generator(OpArguments(a).device(1).value_or(Device()));
  });
  method("manual_seed(self, seed)", [](const OpArguments& a) {
    RandomSource(a, 0).reset(seed_argument(a, 1), 0);
    return a[0];
  });
  method("initial_seed(self)", [](const OpArguments& a) { return to_value(RandomSource(a, 0).seed()); });
  method("get_state(self)", [](const OpArguments& a) { return get_state(RandomSource(a, 0)); });
  method("set_state(self, new_state)", [](const OpArguments& a) {
    set_state(RandomSource(a, 0), a.tensor(1));
    return a[0];
  });
  lang::define_property(*generator_class, "device",
                        [](const Value& self) { return self.as<GeneratorObject>().get(GeneratorObject::kDevice); });
}

}  // namespace

RandomSource::RandomSource() : record_(&modes()), seed_field_(Modes::kSeed) {}

RandomSource::RandomSource(const OpArguments& arguments, size_t index) : RandomSource() {
  if (!arguments.given(index) || arguments[index].same_bits(default_generator)) return;
  if (lang::type_of(arguments[index]) != generator_class) arguments.reject(index, "a Generator");
  record_ = &arguments[index].as<GeneratorObject>();
  seed_field_ = GeneratorObject::kSeed;
}

Size RandomSource::seed() const { return to_scalar(record_->get(seed_field_)).as_size(); }

Size RandomSource::draws() const { return to_scalar(record_->get(seed_field_ + 1)).as_size(); }

void RandomSource::reset(const Size& seed, const Size& draws) const {
  record_->set(seed_field_, to_value(seed));
  record_->set(seed_field_ + 1, to_value(draws));
}

Tensor RandomSource::draw(Function function, const Sizes& sizes, DType dtype, Device device) const {
  check_sizes(sizes);
  if (device.type == DeviceType::Meta) return allocate(sizes, dtype, device);
  const Size stream = draws();
  Tensor drawn = run_pointwise(function, {DrawnBlock::positions(sizes, device), seed(), stream}, dtype);
  record_->set(seed_field_ + 1, to_value(stream + 1));
  return drawn;
}

DrawnBlock::DrawnBlock(Sizes whole, Sizes offsets) : whole_(std::move(whole)), offsets_(std::move(offsets)) {
  if (whole_.size() != offsets_.size()) raise(Error::ValueError, "a block has one offset for each dimension");
  current_ = this;
}

DrawnBlock::~DrawnBlock() { current_ = nullptr; }

Tensor DrawnBlock::positions(const Sizes& sizes, Device device) {
  if (current_ == nullptr || current_->whole_.size() != sizes.size()) {
    return alias(iota(ir::element_count(sizes), device), ir::contiguous_layout(sizes));
  }
  Tensor found = zeros({}, DType::Int64, device);
  for (int dim = 0; dim < static_cast<int>(sizes.size()); ++dim) {
    found = unsqueeze(found * current_->whole_[dim], dim) + (iota(sizes[dim], device) + current_->offsets_[dim]);
  }
  return found;
}

Tensor random_uniform(const Sizes& sizes, DType dtype, Device device) {
  return RandomSource().draw(Function::RandomUniform, sizes, dtype, device);
}

void define_random(const OpTable& ops) {
  define_generator_class(ops);
  ops.add(kFunction, "manual_seed", "seed", [](const OpArguments& a) {
    RandomSource().reset(seed_argument(a, 0), 0);
    return Value(default_generator);
  });
  ops.add(kFunction, "initial_seed", "", [](const OpArguments&) { return to_value(RandomSource().seed()); });
  ops.add(kFunction, "get_rng_state", "", [](const OpArguments&) { return get_state(RandomSource()); });
  ops.add(kFunction, "set_rng_state", "new_state", [](const OpArguments& a) {
    set_state(RandomSource(), a.tensor(0));
    return Value();
  });
}

}  // namespace weft::frontend
