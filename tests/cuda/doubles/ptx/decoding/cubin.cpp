#include "tests/cuda/doubles/ptx/decoding/cubin.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "tests/cuda/doubles/ptx/interpreter.h"

namespace weft::ptx {
namespace {

// From sm_90 on, a kernel's shared section starts with the kilobyte that the system reserves.
constexpr size_t kReservedSharedBytes = 1024;

class Elf {
 public:
  explicit Elf(const void* image) : image_(static_cast<const char*>(image)) {
    if (std::strncmp(image_, ELFMAG, SELFMAG) != 0) throw Error("the image is not an ELF file");
    header = read<Elf64_Ehdr>(0);
    if (header.e_machine != EM_CUDA || header.e_ident[EI_CLASS] != ELFCLASS64) throw Error("the image is not a 64-bit cubin");
  }

  template <typename T>
  T read(size_t offset) const {
    T value;
    std::memcpy(&value, image_ + offset, sizeof(T));
    return value;
  }
  Elf64_Shdr section(size_t index) const { return read<Elf64_Shdr>(header.e_shoff + index * header.e_shentsize); }
  std::string contents(const Elf64_Shdr& section) const { return {image_ + section.sh_offset, section.sh_size}; }
  std::string string(size_t table, size_t offset) const { return image_ + section(table).sh_offset + offset; }
  std::string symbol(size_t table, size_t index) const {
    const Elf64_Shdr symbols = section(table);
    return string(symbols.sh_link, read<Elf64_Sym>(symbols.sh_offset + index * sizeof(Elf64_Sym)).st_name);
  }

  Elf64_Ehdr header{};

 private:
  const char* image_;
};

// .nv.info is a run of these. In the sized format, `value` more bytes follow.
struct Attribute {
  uint8_t format;
  uint8_t kind;
  uint16_t value;
};
constexpr uint8_t kSizedFormat = 4;
constexpr uint8_t kRegisterCount = 0x2f;

void read_register_counts(const Elf& elf, const Elf64_Shdr& info, Cubin& cubin) {
  for (size_t at = info.sh_offset; at < info.sh_offset + info.sh_size;) {
    const auto attribute = elf.read<Attribute>(at);
    at += sizeof(Attribute);
    if (attribute.format != kSizedFormat) continue;
    if (attribute.kind == kRegisterCount) {
      cubin.kernels[elf.symbol(info.sh_link, elf.read<uint32_t>(at))].registers = elf.read<int32_t>(at + sizeof(uint32_t));
    }
    at += attribute.value;
  }
}

}  // namespace

Cubin read_cubin(const void* image) {
  const Elf elf(image);
  Cubin cubin;
  cubin.architecture = static_cast<int>(elf.header.e_flags >> (elf.header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff);
  const size_t reserved = cubin.architecture >= 90 ? kReservedSharedBytes : 0;
  constexpr std::string_view kShared = ".nv.shared.";
  for (size_t index = 0; index < elf.header.e_shnum; ++index) {
    const Elf64_Shdr section = elf.section(index);
    const std::string name = elf.string(elf.header.e_shstrndx, section.sh_name);
    if (name == ".nv_debug_ptx_txt") cubin.ptx = elf.contents(section);
    if (name == ".nv.info") read_register_counts(elf, section, cubin);
    if (name.starts_with(kShared)) {
      cubin.kernels[name.substr(kShared.size())].shared_bytes = section.sh_size - std::min(reserved, section.sh_size);
    }
  }
  if (cubin.ptx.empty() && !cubin.kernels.empty()) throw Error("the cubin holds no PTX: compile it with --generate-line-info");
  std::ranges::replace(cubin.ptx, '\0', '\n');
  return cubin;
}

}  // namespace weft::ptx
