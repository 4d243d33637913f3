// The files that a report goes to.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace weft::explain {

// Why the file cannot be written, or why the folder cannot be made and filled. Empty if it can. They leave nothing changed.
std::string check_file(const std::filesystem::path& path);
std::string check_folder(const std::filesystem::path& path);

// Throws std::runtime_error.
void write_file(const std::filesystem::path& path, std::string_view text);

}  // namespace weft::explain
