// Replacing a file in one step, so that a kill or a full disk leaves the old one whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace weft::runtime {

// A draft that takes the place of `path` at `commit`, and is otherwise removed. Failures throw std::system_error.
//
// The draft has no name until it is whole, so the system removes it after a kill. Where a file system lacks such files, as NFS
// does, it is `.weft-*.tmp` in the same folder, and a later process that writes there removes those left untouched for an hour.
class Replacement {
 public:
  enum class Purpose : uint8_t {
    Keep,   // it must outlast a power cut, and has the old file's permissions
    Cache,  // it can be made again, and is for this user alone
  };

  Replacement(const std::string& path, Purpose purpose);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  void append(const void* data, size_t bytes) const;
  void commit();

 private:
  void open_draft();
  template <typename Create>
  void name_draft(Create create);
  void check(bool succeeded) const;

  std::string path_;
  std::string target_;
  std::string folder_;  // ends in a slash; empty where the target is written directly
  std::string draft_;   // empty while it has no name
  Purpose purpose_;
  int descriptor_ = -1;
};

}  // namespace weft::runtime
