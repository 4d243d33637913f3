#include "frontend/prompt/completion.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "lang/syntax/typed_statement.h"
#include "lang/values/attributes.h"
#include "lang/vm/module_finder.h"

namespace weft::prompt {
namespace {

using lang::Dict;
using lang::Value;
using Names = std::set<std::string>;
using Tables = std::vector<Dict*>;

constexpr std::string_view kKeywords =
    "False None True and as assert break class continue def del elif else except finally for from global if import in is lambda "
    "nonlocal not or pass raise return try while with yield";

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator)) {
    if (!part.empty()) parts.emplace_back(part.begin(), part.end());
  }
  return parts;
}

Value look_up(const Tables& tables, std::string_view name) {
  for (Dict* table : tables) {
    if (const Value* found = table->raw_find(lang::intern(name))) return *found;
  }
  return Value::unbound();
}

// Where the attributes of `object` are kept.
Tables tables_of(const Value& object) {
  Tables tables;
  if (object.is_unbound()) return tables;
  if (Dict* own = lang::own_attributes(object)) {
    tables.push_back(own);
    // These are what `nn.Module.__getattr__` would search.
    for (const char* registry : {"_parameters", "_buffers", "_modules"}) {
      if (const Value table = look_up({own}, registry); table.is<Dict>()) tables.push_back(&table.as<Dict>());
    }
  }
  if (object.is<lang::Module>()) return tables;
  lang::Class* type = object.is<lang::Class>() ? &object.as<lang::Class>() : lang::type_of(object);
  for (; type != nullptr; type = type->base()) tables.push_back(&type->members());
  return tables;
}

// Unbound where there is none, or where only the user's code could tell.
Value quiet_attribute(const Value& object, std::string_view name) {
  Value member = look_up(tables_of(object), name);
  if (!lang::has_exact_type(member, lang::classes.property) || object.is<lang::Class>()) return member;
  const Value& getter = member.as<lang::Property>().get(lang::Property::kGetter);
  const bool is_built_in = getter.is<lang::Native>() && getter.as<lang::Native>().receiver() != nullptr;
  return is_built_in ? lang::call(getter, {object}) : Value::unbound();
}

void add_keys(const Tables& tables, Names& names) {
  for (Dict* table : tables) {
    for (const Dict::Entry& entry : table->raw_entries()) {
      if (entry.key.is<lang::Str>()) names.insert(entry.key.as<lang::Str>().text());
    }
  }
}

// `owner` is the dotted name before the last word, or empty.
Names names_in_expression(std::string_view owner, lang::Module& main) {
  Tables tables{&main.globals(), &lang::builtins_module().globals()};
  Names names;
  Value object;
  for (const std::string& part : split(owner, '.')) {
    object = object.is_none() ? look_up(tables, part) : quiet_attribute(object, part);
    tables = tables_of(object);
    if (object.is_none()) break;
  }
  add_keys(tables, names);
  if (owner.empty()) std::ranges::copy(split(kKeywords, ' '), std::inserter(names, names.end()));
  return names;
}

Names modules_in(std::string_view package) {
  const std::vector<std::string> modules = lang::list_modules(std::string(package));
  Names names(modules.begin(), modules.end());
  if (package.empty()) names.insert("torch");
  return names;
}

// What `from module import` can take. Only a module of the standard library is loaded to find out.
Names importable_from(const std::string& module) {
  Names names = modules_in(module);
  Value loaded = look_up({&lang::loaded_modules()}, module);
  if (loaded.is_unbound() && lang::find_in_library(lang::without_alias(module))) loaded = &lang::import_module(module);
  add_keys(tables_of(loaded), names);
  return names;
}

// `head` is the line up to the dotted name that is being typed.
Names candidates(std::string_view head, std::string_view owner, lang::Module& main) {
  const std::vector<std::string> words = split(head.substr(head.find_last_of(";:") + 1), ' ');
  const std::string first = words.empty() ? "" : words[0];
  if (first != "import" && first != "from") return names_in_expression(owner, main);
  if (words.back() == "as") return {};
  if (first == "import" || words.size() == 1) return modules_in(owner);
  return words.size() == 2 ? Names{"import"} : importable_from(words[1]);
}

// Private names are offered once their underscores have been typed.
bool is_offered(std::string_view name, std::string_view stem) {
  const bool is_hidden = (stem.empty() && name.starts_with('_')) || (stem == "_" && name.starts_with("__"));
  return name.starts_with(stem) && !is_hidden && lang::last_word(name) == name && !name.empty() &&
         (name[0] < '0' || name[0] > '9');
}

}  // namespace

std::vector<std::string> find_completions(std::string_view before_cursor, lang::Module& main) {
  const std::string_view stem = lang::last_word(before_cursor);
  std::string_view head = before_cursor;
  while (!head.empty() && (lang::is_name_byte(head.back()) || head.back() == '.')) head.remove_suffix(1);
  std::string_view owner = before_cursor.substr(head.size(), before_cursor.size() - head.size() - stem.size());
  // The dot follows a call or a subscript, which would have to run.
  if (owner.starts_with('.')) return {};
  if (!owner.empty()) owner.remove_suffix(1);
  std::vector<std::string> names;
  std::ranges::copy_if(candidates(head, owner, main), std::back_inserter(names),
                       [&](const std::string& name) { return is_offered(name, stem); });
  return names;
}

}  // namespace weft::prompt
