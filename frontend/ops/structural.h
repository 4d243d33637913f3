// What the bindings of the structural op families share: shapes, creation, indexing, inspection, types and files.
#pragma once

#include <string_view>
#include <utility>

#include "frontend/binding/library.h"

namespace weft::frontend {

// Defines ops whose bodies capture nothing, under each of several names that spaces separate.
class OpTable {
 public:
  explicit OpTable(const Library& library) : library(library) {}

  void add(unsigned forms, std::string_view names, std::string_view parameters, Tensor (*body)(const OpArguments&)) const;
  void add(unsigned forms, std::string_view names, std::string_view parameters, Value (*body)(const OpArguments&)) const;
  void property(std::string_view name, Value (*getter)(const Tensor&)) const;

  const Library& library;
};

// Which argument holds a list that may be spread over `*rest`, or given by the keyword that follows it.
size_t spread_or_named(const OpArguments& arguments, size_t rest);

// The items of a list or a tuple, which stay valid until user code runs. Nothing for any other value.
std::optional<std::span<const Value>> sequence_items(const Value& value);

// A class of objects that only hold attributes, and one such object.
lang::Class* define_attribute_class(const char* name);
Value with_attributes(lang::Class* type, std::initializer_list<std::pair<const char*, Value>> attributes);

void define_views(const OpTable& ops);
void define_strided_views(const OpTable& ops);
void define_reshaping(const OpTable& ops);
void define_pieces(const OpTable& ops);
void define_rearranging(const OpTable& ops);
void define_copying(const OpTable& ops);
void define_factories(const OpTable& ops);
void define_literals(const OpTable& ops);
void define_random(const OpTable& ops);
void define_sampling(const OpTable& ops);
void define_subscripts(const OpTable& ops);
void define_gathering(const OpTable& ops);
void define_masks(const OpTable& ops);
void define_sorting(const OpTable& ops);
void define_properties(const OpTable& ops);
void define_reading(const OpTable& ops);
void define_printing(const OpTable& ops);
void define_dtypes(const OpTable& ops);
void define_devices(const OpTable& ops);
void define_formats(const OpTable& ops);
void define_tuples(const OpTable& ops);
void define_files(const OpTable& ops);

}  // namespace weft::frontend
