// The forms that a merged profile is written in, each in the file of its name.
#pragma once

#include <span>
#include <string_view>

#include "frontend/explain/profile.h"

namespace weft::explain {

std::string text_report(const Profile& profile);
// The JSON that Perfetto and chrome://tracing open.
std::string trace_events(const Profile& profile);
std::string html_page(Profile profile);

// The files of frontend/explain/page, which are built into the program.
struct PageFile {
  std::string_view path;
  std::string_view text;
};

std::span<const PageFile> page_files();

}  // namespace weft::explain
