// How objects are allocated and freed: free lists, reference counts, and the collector for cycles.
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <new>
#include <vector>

#include "lang/values/class.h"
#include "lang/values/collector.h"

namespace weft::lang {
namespace {

constexpr size_t kGranule = 16;
#if __has_feature(address_sanitizer)
constexpr size_t kBytesKeptPerSize = 0;  // Reuse would hide a use after free.
#else
constexpr size_t kBytesKeptPerSize = size_t{4} << 20;
#endif

struct FreeBlock {
  FreeBlock* next;
};

struct FreeList {
  FreeBlock* first;
  size_t bytes;
};

constinit std::array<FreeList, 17> free_lists{};

size_t granules_for(size_t size) { return (size + kGranule - 1) / kGranule; }

// Static values elsewhere release objects while the process ends, so these tables are never destroyed.
constexpr int kDeepestDestruction = 64;
int destruction_depth = 0;
[[clang::no_destroy]] constinit std::vector<Object*> postponed;

// An object's `collector_index_` is its place here plus one. Places that were given up hold null, and are listed in `vacancies`.
[[clang::no_destroy]] constinit std::vector<Object*> tracked;
[[clang::no_destroy]] constinit std::vector<uint32_t> vacancies;

constexpr size_t kLeastGrowth = 25000;
size_t next_collection_at = kLeastGrowth;

// When many small objects have used up all memory, raising and reporting the MemoryError needs some too.
constexpr size_t kReserveBytes = size_t{8} << 20;
std::atomic<void*> reserve = nullptr;

// From the system itself: an allocator need not use a large freed block for small ones.
void* map_reserve() {
  void* block = mmap(nullptr, kReserveBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return block != MAP_FAILED ? block : nullptr;
}

void keep_reserve() {
  if (reserve != nullptr) return;
  reserve = map_reserve();
  std::set_new_handler([] {
    // Where only one huge request failed, a new reserve takes the old one's place.
    if (void* old = reserve.exchange(map_reserve())) munmap(old, kReserveBytes);
    throw std::bad_alloc();
  });
}

bool can_be_in_cycle(Kind kind) {
  return kind != Kind::Str && kind != Kind::Bytes && kind != Kind::Native && kind != Kind::Code && kind != Kind::Range;
}

template <class Action>
void for_each_reference(Object& object, Action action) {
  struct Visitor final : ReferenceVisitor {
    explicit Visitor(Action& action) : action(action) {}
    void visit(Object* target) override {
      if (target != nullptr) action(*target);
    }
    Action& action;
  } visitor(action);
  visitor.visit(object.type());
  object.visit_references(visitor);
}

}  // namespace

void* Object::operator new(size_t size) {
  const size_t granules = granules_for(size);
  if (granules >= free_lists.size() || free_lists[granules].first == nullptr) return ::operator new(granules * kGranule);
  FreeList& list = free_lists[granules];
  list.bytes -= granules * kGranule;
  return std::exchange(list.first, list.first->next);
}

void Object::operator delete(void* memory, size_t size) {
  const size_t granules = granules_for(size);
  if (granules >= free_lists.size() || free_lists[granules].bytes + size > kBytesKeptPerSize) {
    ::operator delete(memory);
    return;
  }
  FreeList& list = free_lists[granules];
  list.first = ::new (memory) FreeBlock{list.first};
  list.bytes += granules * kGranule;
}

Object::Object(Kind kind, Class* type) : type_(type), kind_(kind) {
  if (can_be_in_cycle(kind)) Collector::track(*this);
  if (type != nullptr) type->retain();
}

Object::~Object() {
  if (collector_index_ != 0) Collector::untrack(*this);
  if (type_ != nullptr) type_->release();
}

void Object::destroy(Object* object) {
  if (destruction_depth >= kDeepestDestruction) {
    postponed.push_back(object);
    return;
  }
  ++destruction_depth;
  delete object;
  while (destruction_depth == 1 && !postponed.empty()) {
    Object* next = postponed.back();
    postponed.pop_back();
    delete next;
  }
  --destruction_depth;
}

void Collector::track(Object& object) {
  if (vacancies.empty()) {
    // A destructor cannot fail, so the place that it gives up must fit in the list.
    if (vacancies.capacity() <= tracked.size()) {
      keep_reserve();
      vacancies.reserve(2 * tracked.size() + 1);
    }
    tracked.push_back(&object);
    object.collector_index_ = static_cast<uint32_t>(tracked.size());
    if (tracked.size() >= next_collection_at) due_ = true;
    return;
  }
  object.collector_index_ = vacancies.back();
  vacancies.pop_back();
  tracked[object.collector_index_ - 1] = &object;
}

void Collector::untrack(Object& object) {
  tracked[object.collector_index_ - 1] = nullptr;
  vacancies.push_back(object.collector_index_);
}

// An object whose count is more than the references from other tracked objects is held from outside. What none of those
// reaches is garbage.
size_t Collector::collect() {
  if (active_recorder != nullptr || destruction_depth != 0) return 0;
  const auto close_up = [] {
    std::erase(tracked, nullptr);
    vacancies.clear();
    for (size_t i = 0; i < tracked.size(); ++i) tracked[i]->collector_index_ = static_cast<uint32_t>(i + 1);
  };
  close_up();
  keep_reserve();
  // Put off already, in case there is no memory for the tables below.
  next_collection_at = 2 * tracked.size();
  due_ = false;

  // Both are indexed by `collector_index_`, so element 0 absorbs the untracked objects.
  std::vector<uint32_t> inner_references(tracked.size() + 1);
  std::vector<uint8_t> reached(tracked.size() + 1);
  reached[0] = 1;
  for (Object* object : tracked) {
    if (object->references_ == 0) continue;  // still being constructed
    for_each_reference(*object, [&](Object& target) { ++inner_references[target.collector_index_]; });
  }

  std::vector<Object*> frontier;
  const auto reach = [&](Object& object) {
    if (std::exchange(reached[object.collector_index_], 1) == 0 && object.references_ != 0) frontier.push_back(&object);
  };
  for (Object* object : tracked) {
    if (object->references_ == 0 || object->references_ > inner_references[object->collector_index_]) reach(*object);
  }
  while (!frontier.empty()) {
    Object* object = frontier.back();
    frontier.pop_back();
    for_each_reference(*object, reach);
  }

  std::vector<Ref<Object>> garbage;
  for (Object* object : tracked) {
    if (reached[object->collector_index_] == 0) garbage.emplace_back(object);
  }
  const size_t freed = garbage.size();
  ++destruction_depth;  // No second collection may start while these are half dropped.
  for (const Ref<Object>& object : garbage) object->drop_references();
  --destruction_depth;
  garbage.clear();

  close_up();
  next_collection_at = tracked.size() + std::max(kLeastGrowth, tracked.size());
  due_ = false;
  return freed;
}

}  // namespace weft::lang
