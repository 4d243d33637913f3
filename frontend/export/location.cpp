#include "frontend/export/location.h"

#include "lang/values/dict.h"
#include "lang/values/errors.h"

namespace weft::frontend {
namespace {

using lang::Kind;

std::span<Value> row_of(lang::Object& object) {
  if (object.kind() == Kind::List) return static_cast<lang::List&>(object).raw_items();
  if (object.kind() == Kind::Tuple) return static_cast<lang::Tuple&>(object).raw_items();
  return static_cast<lang::Record&>(object).raw_fields();
}

}  // namespace

Value& Location::value() const {
  return is_table(*holder) ? static_cast<lang::Dict&>(*holder).raw_entries()[index].value : row_of(*holder)[index];
}

bool is_table(const lang::Object& object) { return object.kind() == Kind::Dict || object.kind() == Kind::Set; }

bool is_container(const Value& value) {
  return value.is_object() &&
         (value.object()->is_record() || is_table(*value.object()) || value.is<lang::List>() || value.is<lang::Tuple>());
}

std::vector<Item> items_of(lang::Object& container) {
  std::vector<Item> items;
  if (is_table(container)) {
    for (const lang::Dict::Entry& entry : static_cast<lang::Dict&>(container).raw_entries())
      items.push_back({entry.hash, entry.value});
  } else {
    for (const Value& value : row_of(container)) items.push_back({items.size(), value});
  }
  return items;
}

void raise_at(lang::SourcePlace place, lang::Class* type, const std::string& message) {
  const Value text = lang::make_str(message);
  const Ref<lang::Exception> error = lang::make_exception(type, {&text, 1});
  if (place != 0) error->set(lang::Exception::kTraceback, lang::make_list({lang::tuple_of({place, lang::make_str("")})}));
  throw lang::Raised{error};
}

}  // namespace weft::frontend
