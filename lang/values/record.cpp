// What the collector sees of a record.
#include "lang/values/record.h"

namespace weft::lang {

void Record::visit_references(ReferenceVisitor& visitor) {
  for (const Value& field : raw_fields()) {
    if (field.is_object()) visitor.visit(field.object());
  }
}

void Record::drop_references() {
  for (Value& field : raw_fields()) field = Value();
}

}  // namespace weft::lang
