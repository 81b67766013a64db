#include "Link.h"

#include "halfulp/Compiler/Files.h"
#include "halfulp/Runtime/ForkSafeMutex.h"
#include "halfulp/Runtime/LibraryFormat.h"
#include "lld/Common/Driver.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

LLD_HAS_DRIVER(elf)

using namespace llvm;

namespace halfulp {

/// lld names its output only if it cannot write it.
static constexpr const char *kLibrary = "library.so";

namespace {
/// A private folder that is removed with everything in it.
class TemporaryFolder {
public:
  TemporaryFolder()
      : failure(sys::fs::createUniqueDirectory("halfulp", path)) {}
  TemporaryFolder(const TemporaryFolder &) = delete;
  ~TemporaryFolder() {
    if (!failure)
      std::ignore = sys::fs::remove_directories(path);
  }

  std::string getPath(const Twine &name) const {
    return (path + "/" + name).str();
  }

  MaybeError write(const Twine &name, StringRef contents) const {
    if (failure)
      return Error{HalfulpErrorFile, "cannot create a temporary folder: " +
                                         failure.message() + "; set TMPDIR"};
    return writeFile(getPath(name), contents);
  }

  Result<std::string> read(const Twine &name) const {
    Result<std::unique_ptr<MemoryBuffer>> buffer = readFile(getPath(name));
    if (!buffer)
      return buffer.getError();
    return (*buffer)->getBuffer().str();
  }

private:
  SmallString<128> path;
  std::error_code failure;
};
} // namespace

/// The file of a library that this process has loaded.
static std::optional<std::string> findLoadedLibrary(const char *name) {
  std::unique_ptr<void, int (*)(void *)> handle(dlopen(name, RTLD_LAZY),
                                                dlclose);
  link_map *map = nullptr;
  if (!handle ||
      dlinfo(handle.get(), RTLD_DI_LINKMAP, static_cast<void *>(&map)))
    return std::nullopt;
  return map->l_name;
}

static auto getInterruptHandler() {
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  return action.sa_handler;
}

static MaybeError runLld(ArrayRef<std::string> arguments) {
  SmallVector<const char *> pointers = map_to_vector(
      arguments, [](const std::string &text) { return text.c_str(); });
  std::string messages;
  raw_string_ostream stream(messages);
  // lld keeps its state in globals.
  std::scoped_lock lock(runtime::getForkSafeMutex<lld::Result>());
  auto handler = getInterruptHandler();
  lld::Result result =
      lld::lldMain(pointers, stream, stream, {{lld::Gnu, &lld::elf::link}});
  // To clean up its output, lld takes over the signals of the process that
  // embeds Halfulp, and would keep them.
  if (getInterruptHandler() != handler)
    sys::unregisterHandlers();
  if (result.retCode && StringRef(messages).contains(kLibrary))
    return Error{HalfulpErrorFile,
                 "cannot write a temporary file; set TMPDIR\n" + messages};
  if (result.retCode)
    return Error{HalfulpErrorInternal, "cannot link the library: " + messages};
  return std::nullopt;
}

Result<std::string> linkSharedLibrary(ArrayRef<std::string> objects) {
  TemporaryFolder folder;
  // lld's own threads would outlive the call, and hang the child of a fork.
  std::vector<std::string> arguments = {"ld.lld",
                                        "--shared",
                                        "--build-id",
                                        "--threads=1",
                                        "--no-undefined",
                                        "--allow-shlib-undefined",
                                        "-znow",
                                        "-o",
                                        folder.getPath(kLibrary)};
  for (auto [index, object] : enumerate(objects)) {
    std::string name = std::to_string(index) + ".o";
    if (MaybeError error = folder.write(name, object))
      return *error;
    arguments.push_back(folder.getPath(name));
  }
  for (const char *name : {LIBC_SO, LIBM_SO}) {
    std::optional<std::string> path = findLoadedLibrary(name);
    if (!path)
      return Error{HalfulpErrorUnavailable, std::string("cannot find ") + name};
    arguments.push_back(*path);
  }

  if (MaybeError error = runLld(arguments))
    return *error;
  Result<std::string> library = folder.read(kLibrary);
  if (MaybeError error =
          library ? runtime::storeChecksum(*library) : std::nullopt)
    return Error{HalfulpErrorInternal, "the linked library " + error->message};
  return library;
}

Result<std::string> assemblePtx(StringRef ptx, Chip chip) {
  ErrorOr<std::string> ptxas = sys::findProgramByName("ptxas");
  if (!ptxas)
    return Error{HalfulpErrorUnavailable,
                 "a cubin needs ptxas, which is not on PATH; install the CUDA "
                 "toolkit or PyPI's nvidia-cuda-nvcc, or emit PTX"};
  TemporaryFolder folder;
  if (MaybeError error = folder.write("kernels.ptx", ptx))
    return *error;
  std::string architecture = "-arch=" + getChipName(chip).str(),
              input = folder.getPath("kernels.ptx"),
              output = folder.getPath("kernels.cubin"),
              log = folder.getPath("log"), reason;
  if (sys::ExecuteAndWait(*ptxas, {*ptxas, architecture, input, "-o", output},
                          std::nullopt, {StringRef(), log, log},
                          /*SecondsToWait=*/0, /*MemoryLimit=*/0, &reason)) {
    Result<std::string> said = folder.read("log");
    return Error{HalfulpErrorUnavailable,
                 *ptxas + " failed: " + reason +
                     (said ? StringRef(*said).rtrim().str() : "")};
  }
  return folder.read("kernels.cubin");
}

} // namespace halfulp
