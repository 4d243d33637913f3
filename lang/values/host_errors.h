// Lets the program around the language give its own C++ exceptions a class.
#pragma once

#include <exception>

namespace weft::lang {

class Class;

// `translate_exception` asks this first. It returns null for an exception that it does not know.
inline Class* (*host_error_class)(const std::exception&) = nullptr;

}  // namespace weft::lang
