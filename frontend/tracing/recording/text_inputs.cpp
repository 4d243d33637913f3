// Texts that change from call to call, such as a label or the line of a log. A trace that only stores or prints one need not
// depend on it, so it stays provisional until something reads it.
#include <algorithm>

#include "frontend/tracing/recording/inputs.h"
#include "lang/values/errors.h"

namespace weft::frontend {
namespace {

using lang::Str;

bool is_provisional(const Value& value) { return value.is<Str>() && value.as<Str>().is_provisional; }

// What it is in the call being traced. Adds no guard.
Value peek(const Value& operand) {
  if (operand.is_symbolic()) return to_value(ir::hint(to_scalar(operand)).value_or(0));
  if (!is_provisional(operand)) return operand;
  const Str& text = operand.as<Str>();
  text.is_provisional = false;
  Value copy = lang::make<Str>(text.text());
  text.is_provisional = true;
  return copy;
}

}  // namespace

Value Inputs::adopt_text(const Value& text, const Access& access, PathName name, Variation variation) {
  if (variation == Variation::Never || !history_.has_varied(name, text.as<Str>().hash())) {
    guards_.steps.push_back({.access = access, .test = Guard::Test::SameText, .expected = text});
    return text;
  }
  const Ref<Str> stand_in = make_provisional(text.as<Str>().text());
  origins_[stand_in.get()] = {stand_in, add_register(*stand_in, access, Guard::Test::Alike), name};
  return stand_in;
}

Ref<Str> Inputs::make_provisional(std::string text) {
  const Ref<Str>& made = provisional_texts_.emplace_back(lang::make<Str>(std::move(text)));
  made->is_provisional = true;
  return made;
}

Value Inputs::defer_text(lang::TextMaker maker, std::span<const Value> operands) {
  const auto varies = [](const Value& operand) { return operand.is_symbolic() || is_provisional(operand); };
  const auto is_plain = [](const Value& operand) {
    return operand.is_symbolic() ? !ir::depends_on_data(to_scalar(operand)) : !operand.is_object() || operand.is<Str>();
  };
  if (!std::ranges::any_of(operands, varies) || !std::ranges::all_of(operands, is_plain)) return Value::unbound();
  std::vector<Value> now(operands.size());
  std::ranges::transform(operands, now.begin(), peek);
  try {
    const Ref<Str> text = make_provisional(maker(now).as<Str>().text());
    deferred_texts_[text.get()] = {maker, {operands.begin(), operands.end()}};
    return text;
  } catch (const lang::Raised&) {
    // The caller raises it again, with guards on what led to it.
    return Value::unbound();
  }
}

void Inputs::read_text(const Str& text) {
  // A text that grew in a loop is a long chain of recipes.
  for (std::vector<const Str*> unread{&text}; !unread.empty();) {
    const Str& next = *unread.back();
    unread.pop_back();
    if (!std::exchange(next.is_provisional, false)) continue;
    const DeferredText* recipe = recipe_of(next);
    if (recipe == nullptr) {
      const Origin& origin = origins_.at(&next);
      guards_.steps.push_back(
          {.access = origin.access(Access::Way::Itself), .test = Guard::Test::SameText, .expected = origin.object});
      continue;
    }
    for (const Value& operand : recipe->operands) {
      if (lang::concrete(operand, lang::Use::Format).is<Str>()) unread.push_back(&operand.as<Str>());
    }
  }
}

const DeferredText* Inputs::recipe_of(const Str& text) const {
  const auto found = deferred_texts_.find(&text);
  return found != deferred_texts_.end() ? &found->second : nullptr;
}

}  // namespace weft::frontend
