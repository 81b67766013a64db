// A program that is a compiled shared library.

#include "Call.h"
#include "Elf.h"
#include "halfulp/Runtime/Program.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

namespace halfulp::runtime {

namespace {

using Handle = std::unique_ptr<void, int (*)(void *)>;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE *)>;

class Library final : public Program {
public:
  Library(Signature signature, Handle handle, std::vector<abi::Entry> entries)
      : Program(std::move(signature)), handle(std::move(handle)),
        entries(std::move(entries)) {}

private:
  MaybeError execute(size_t function, abi::Context &context,
                     const abi::Argument *arguments) const override {
    if (getSignature().target != "cpu")
      return makeNoGpuRuntimeError(getSignature().target);
    int32_t status = entries[function](&context, arguments);
    int32_t fault = status == abi::kSuccess ? *context.fault : status;
    if (fault <= 0)
      return std::nullopt;
    return Error{HalfulpErrorFailedCheck, getFaultMessage(fault)};
  }

  std::string getFaultMessage(int32_t fault) const {
    const auto *message =
        static_cast<const char *>(dlsym(handle.get(), abi::kFaultsSymbol));
    for (int32_t number = 1; message && *message; ++number) {
      if (number == fault)
        return message;
      message += std::strlen(message) + 1;
    }
    return "check " + std::to_string(fault) + " failed";
  }

  Handle handle;
  std::vector<abi::Entry> entries;
};

} // namespace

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
static Result<Handle> openFromMemory(std::string_view bytes) {
  auto fail = [](const char *reason) {
    return Error{HalfulpErrorFile, std::string("cannot be loaded: ") + reason};
  };
  int descriptor = memfd_create("halfulp", MFD_CLOEXEC);
  File file(descriptor < 0 ? nullptr : fdopen(descriptor, "wb"), std::fclose);
  if (!file || std::fwrite(bytes.data(), bytes.size(), 1, file.get()) != 1 ||
      std::fflush(file.get()))
    return fail(std::strerror(errno));
  void *handle =
      dlopen(makeUniquePath(descriptor).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    return fail(dlerror());
  return Handle(handle, dlclose);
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

static Result<std::unique_ptr<Program>> load(std::string_view bytes) {
  Result<std::string_view> section = findSignatureSection(bytes);
  if (!section)
    return section.getError();
  Result<Signature> signature = decodeSignature(*section);
  if (!signature)
    return signature.getError();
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
  return std::make_unique<Library>(std::move(*signature), std::move(*handle),
                                   std::move(entries));
}

Result<std::unique_ptr<Program>> loadLibrary(std::string_view bytes,
                                             std::string_view name) {
  Result<std::unique_ptr<Program>> program = load(bytes);
  if (program)
    return program;
  const Error &error = program.getError();
  return Error{error.kind, "'" + std::string(name) + "' " + error.message};
}

Result<std::unique_ptr<Program>> loadLibraryFile(const std::string &path) {
  File file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string bytes;
  char chunk[1 << 14];
  while (file && !std::feof(file.get()) && !std::ferror(file.get()))
    bytes.append(chunk, std::fread(chunk, 1, sizeof(chunk), file.get()));
  if (!file || std::ferror(file.get()))
    return Error{HalfulpErrorFile,
                 "cannot read '" + path + "': " + std::strerror(errno)};
  return loadLibrary(bytes, path);
}

} // namespace halfulp::runtime
