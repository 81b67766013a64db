// An entry is one line, `kFormat` and a hash of the key and the library,
// followed by the library.

#include "Cache.h"

#include "halfulp/Compiler/Files.h"
#include "halfulp/Runtime/CacheFolder.h"
#include "halfulp/Runtime/LibraryFormat.h"
#include "mlir/IR/MLIRContext.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/HashBuilder.h"
#include "llvm/TargetParser/Host.h"

#include <link.h>
#include <unistd.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace halfulp {

static constexpr StringLiteral kFormat = "halfulp-cache-1";
static constexpr uint64_t kMaxCacheBytes = uint64_t{2} << 30;
static constexpr std::chrono::days kMaxUnused{30};

static std::string findBuildIdNote(const dl_phdr_info &object) {
  for (const auto &segment : ArrayRef(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE)
      continue;
    uintptr_t address = object.dlpi_addr + segment.p_vaddr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives integers.
    StringRef notes(reinterpret_cast<char *>(address), segment.p_memsz);
    while (notes.size() >= sizeof(ElfW(Nhdr))) {
      const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(notes.data());
      size_t start = alignTo(sizeof(*note) + note->n_namesz, segment.p_align);
      if (note->n_type == NT_GNU_BUILD_ID)
        return notes.substr(start, note->n_descsz).str();
      notes = notes.substr(alignTo(start + note->n_descsz, segment.p_align));
    }
  }
  return "";
}

/// The linker's hash of the loaded file that holds `function`, or nothing.
template <typename Function>
static std::string getBuildId(Function *function) {
  struct Search {
    uintptr_t address;
    std::string id;
  } search{reinterpret_cast<uintptr_t>(function), ""};
  auto visit = [](dl_phdr_info *object, size_t, void *data) -> int {
    Search &search = *static_cast<Search *>(data);
    for (const auto &segment : ArrayRef(object->dlpi_phdr, object->dlpi_phnum))
      if (segment.p_type == PT_LOAD &&
          search.address - object->dlpi_addr - segment.p_vaddr <
              segment.p_memsz)
        search.id = findBuildIdNote(*object);
    return !search.id.empty();
  };
  dl_iterate_phdr(visit, &search);
  return search.id;
}

template <typename... Values>
static std::string hash(const Values &...values) {
  HashBuilder<BLAKE3, endianness::little> builder;
  builder.add(values...);
  return toHex(builder.final(), /*LowerCase=*/true);
}

CacheEntry::CacheEntry(Source source, const Options &options) {
  std::string build = getBuildId(&findBuildIdNote);
  // Without it, an entry could be from any other build of the compiler.
  if (build.empty())
    return;
  auto number = [](auto option) {
    return option ? static_cast<int>(*option) : -1;
  };
  // This stops compiling when there is a new option, which the key may need.
  const auto &[target, executor, accumulator, checkFinite, measure, fuse, tune,
               vectorBits, dumpDirectory] = options;
  // The source's name is in the library's messages.
  key = hash(StringRef(kFormat), build,
             getBuildId(&mlir::registerMLIRContextCLOptions),
             getBuildId(&sys::getHostCPUName), sys::getHostCPUName(),
             join(runtime::getHostFeatures(), ","), number(target), accumulator,
             checkFinite, measure, fuse, tune, number(vectorBits), source.name,
             source.text);
  directory = runtime::findCacheFolder();
  path = directory + "/" + runtime::kCacheFilePrefix + key;
}

std::string CacheEntry::getHeader(StringRef library) const {
  return (kFormat + " " + hash(key, library)).str();
}

std::optional<std::string> CacheEntry::load() const {
  int descriptor = -1;
  if (directory.empty() || !fs::is_regular_file(path) ||
      fs::openFileForRead(path, descriptor))
    return std::nullopt;
  llvm::scope_exit closeFile([&] { close(descriptor); });
  fs::file_status status;
  if (fs::status(descriptor, status) || status.getUser() != geteuid() ||
      (status.permissions() & (fs::group_write | fs::others_write)))
    return std::nullopt;
  ErrorOr<std::unique_ptr<MemoryBuffer>> buffer = MemoryBuffer::getOpenFile(
      descriptor, path, status.getSize(), /*RequiresNullTerminator=*/true,
      /*IsVolatile=*/true);
  if (!buffer)
    return std::nullopt;
  auto [header, library] = (*buffer)->getBuffer().split('\n');
  if (header != getHeader(library))
    return std::nullopt;
  // Pruning goes by the time of access, which many mounts do not keep.
  std::ignore = fs::setLastAccessAndModificationTime(
      descriptor, std::chrono::system_clock::now());
  return library.str();
}

void CacheEntry::store(StringRef library) const {
  if (directory.empty() ||
      fs::create_directories(directory, /*IgnoreExisting=*/true, fs::owner_all))
    return;
  // Whatever is there has been refused, and must not pass on its permissions.
  std::ignore = fs::remove(path);
  Result<OutputFile> file =
      OutputFile::write(path, {getHeader(library), "\n", library},
                        fs::owner_read | fs::owner_write);
  if (!file || file->commit())
    return;
  CachePruningPolicy policy;
  policy.Expiration = kMaxUnused;
  policy.MaxSizeBytes = kMaxCacheBytes;
  pruneCache(directory, policy);
}

} // namespace halfulp
