#include "Elf.h"

#include "Hash.h"
#include "halfulp/Runtime/LibraryFormat.h"

#include <cstring>
#include <elf.h>

namespace halfulp::runtime {

#if defined(__x86_64__)
static constexpr int kHostMachine = EM_X86_64;
#elif defined(__aarch64__)
static constexpr int kHostMachine = EM_AARCH64;
#else
#error "Halfulp runs on x86-64 and AArch64"
#endif

static std::optional<std::string_view> slice(std::string_view file,
                                             uint64_t offset, uint64_t bytes) {
  if (offset > file.size() || bytes > file.size() - offset)
    return std::nullopt;
  return file.substr(offset, bytes);
}

template <typename T>
static std::optional<std::vector<T>> readTable(std::string_view file,
                                               uint64_t offset, size_t count) {
  std::optional<std::string_view> bytes =
      slice(file, offset, count * sizeof(T));
  if (!bytes || !count)
    return std::nullopt;
  std::vector<T> table(count);
  std::memcpy(table.data(), bytes->data(), bytes->size());
  return table;
}

static Error makeDamageError() {
  return {HalfulpErrorFile,
          "is cut short or damaged; copy or compile it again"};
}

Result<std::string_view> findSignatureSection(std::string_view file) {
  const Error foreign{
      HalfulpErrorFile,
      "is not a Halfulp library; make one with halfulp-compile --emit=library"};
  const Error damaged = makeDamageError();
  if (!file.starts_with(ELFMAG))
    return foreign;
  auto headers = readTable<Elf64_Ehdr>(file, 0, 1);
  if (!headers)
    return damaged;
  const Elf64_Ehdr &header = headers->front();
  if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_type != ET_DYN)
    return foreign;

  auto segments = readTable<Elf64_Phdr>(file, header.e_phoff, header.e_phnum);
  auto sections = readTable<Elf64_Shdr>(file, header.e_shoff, header.e_shnum);
  if (!segments || !sections || header.e_shstrndx >= sections->size())
    return damaged;
  for (const Elf64_Phdr &segment : *segments)
    if (!slice(file, segment.p_offset, segment.p_filesz))
      return damaged;

  auto getContents = [&](const Elf64_Shdr &section) {
    return slice(file, section.sh_offset, section.sh_size);
  };
  std::optional<std::string_view> names =
      getContents((*sections)[header.e_shstrndx]);
  for (const Elf64_Shdr &section : *sections) {
    if (!names || section.sh_name >= names->size())
      return damaged;
    std::string_view name = names->substr(section.sh_name);
    if (name.substr(0, name.find('\0')) != kSignatureSection)
      continue;
    if (header.e_machine != kHostMachine)
      return Error{HalfulpErrorUnavailable,
                   "was compiled for another kind of processor; compile it "
                   "again on this machine"};
    if (std::optional<std::string_view> contents = getContents(section))
      return *contents;
    return damaged;
  }
  return foreign;
}

static size_t locateChecksum(std::string_view file,
                             std::string_view signature) {
  return signature.data() - file.data() + kChecksumOffset;
}

/// It covers all that the loader reads, and nothing that `strip` changes.
static uint64_t computeChecksum(std::string file, size_t place) {
  Elf64_Ehdr header = readTable<Elf64_Ehdr>(file, 0, 1)->front();
  auto segments = *readTable<Elf64_Phdr>(file, header.e_phoff, header.e_phnum);
  header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
  std::memcpy(file.data(), &header, sizeof(header));
  std::memset(file.data() + place, 0, sizeof(uint64_t));
  // The first segment holds both kinds of header.
  uint64_t checksum = 0;
  for (const Elf64_Phdr &segment : segments)
    if (segment.p_type == PT_LOAD)
      checksum =
          hash(*slice(file, segment.p_offset, segment.p_filesz), checksum + 1);
  return checksum;
}

MaybeError storeChecksum(std::string &library) {
  Result<std::string_view> signature = findSignatureSection(library);
  if (!signature)
    return signature.getError();
  size_t place = locateChecksum(library, *signature);
  uint64_t checksum = computeChecksum(library, place);
  std::memcpy(library.data() + place, &checksum, sizeof(checksum));
  return std::nullopt;
}

MaybeError verifyChecksum(std::string_view file, std::string_view signature) {
  size_t place = locateChecksum(file, signature);
  if (readTable<uint64_t>(file, place, 1)->front() !=
      computeChecksum(std::string(file), place))
    return makeDamageError();
  return std::nullopt;
}

} // namespace halfulp::runtime
