#include "Library.h"

#include "Elf.h"
#include "halfulp/Runtime/LibraryFormat.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

namespace halfulp::runtime {

/// A path to an open file that no earlier call has returned. The loader takes
/// a path that it has seen for the library that it has, and descriptors are
/// reused, so a counter is spelled in separators that change nothing.
static std::string makeUniquePath(int descriptor) {
  static std::atomic<uint64_t> counter = 0;
  std::string path = "/proc/self/fd/";
  for (uint64_t bits = ++counter; bits; bits >>= 1)
    path += bits & 1 ? "./" : "/";
  return path + std::to_string(descriptor);
}

/// Loads from an anonymous file. So the bytes that were checked are those that
/// run, whatever happens to their file, and no folder has to allow execution.
static Result<Library::Handle> openFromMemory(std::string_view bytes) {
  auto fail = [](const char *reason) {
    return Error{HalfulpErrorFile, std::string("cannot be loaded: ") + reason};
  };
  int descriptor = memfd_create("halfulp", MFD_CLOEXEC);
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(
      descriptor < 0 ? nullptr : fdopen(descriptor, "wb"), std::fclose);
  if (!file || std::fwrite(bytes.data(), bytes.size(), 1, file.get()) != 1 ||
      std::fflush(file.get()))
    return fail(std::strerror(errno));
  void *handle =
      dlopen(makeUniquePath(descriptor).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    return fail(dlerror());
  return Library::Handle(handle, dlclose);
}

static MaybeError checkFeatures(const Signature &signature) {
  std::vector<std::string> host = getHostFeatures();
  std::string missing;
  for (const std::string &feature : signature.cpuFeatures)
    if (!std::ranges::count(host, feature))
      missing += (missing.empty() ? "" : ", ") + feature;
  if (missing.empty())
    return std::nullopt;
  return Error{HalfulpErrorUnavailable,
               "needs instructions that this processor lacks (" + missing +
                   "); compile it again on this machine"};
}

static std::vector<std::string> splitFaults(const char *text) {
  std::vector<std::string> faults;
  for (; text && *text; text += faults.back().size() + 1)
    faults.emplace_back(text);
  return faults;
}

Result<Library> Library::open(std::string_view bytes) {
  Result<std::string_view> section = findSignatureSection(bytes);
  if (!section)
    return section.getError();
  Result<Signature> signature = decodeSignature(*section);
  if (!signature)
    return signature.getError();
  if (MaybeError error = verifyChecksum(bytes, *section))
    return *error;
  if (MaybeError error = checkFeatures(*signature))
    return *error;
  Result<Handle> handle = openFromMemory(bytes);
  if (!handle)
    return handle.getError();

  std::vector<abi::Entry> entries;
  for (const FunctionSignature &function : signature->functions) {
    std::string symbol = abi::kEntryPrefix + std::to_string(entries.size());
    void *entry = dlsym(handle->get(), symbol.c_str());
    if (!entry)
      return Error{HalfulpErrorFile,
                   "has no code for '" + function.name + "'; compile it again"};
    entries.push_back(reinterpret_cast<abi::Entry>(entry));
  }
  auto findText = [&](const char *symbol) {
    return static_cast<const char *>(dlsym(handle->get(), symbol));
  };
  std::vector<std::string> faults = splitFaults(findText(abi::kFaultsSymbol));
  const char *ptx = findText(abi::kPtxSymbol);
  if (!ptx && signature->target != "cpu")
    return Error{HalfulpErrorFile, "has no PTX; compile it again"};
  return Library{std::move(*signature), std::move(*handle), std::move(entries),
                 std::move(faults), ptx};
}

MaybeError describeFault(const std::vector<std::string> &faults,
                         int32_t fault) {
  if (fault <= 0)
    return std::nullopt;
  return Error{HalfulpErrorFailedCheck,
               static_cast<size_t>(fault) <= faults.size()
                   ? faults[fault - 1]
                   : "check " + std::to_string(fault) + " failed"};
}

} // namespace halfulp::runtime
