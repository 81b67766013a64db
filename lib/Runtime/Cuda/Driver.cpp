#include "Driver.h"

#include <dlfcn.h>
#include <filesystem>
#include <link.h>
#include <linux/limits.h>
#include <mutex>
#include <unistd.h>

namespace fs = std::filesystem;

namespace halfulp::runtime::cuda {

/// CUDA 12.4, the first whose driver reads PTX 8.4.
static constexpr int kOldestVersion = 12040;

static constexpr const char *kSimulatorFile = "libhalfulp-simulator.so";

/// The folder of the library or the tool that holds this code.
static fs::path getOwnFolder() {
  Dl_info info;
  link_map *object = nullptr;
  dladdr1(reinterpret_cast<void *>(&getOwnFolder), &info,
          reinterpret_cast<void **>(&object), RTLD_DL_LINKMAP);
  // Unlike a library's name, its origin holds after a change of directory.
  char origin[PATH_MAX];
  if (object && *object->l_name && !dlinfo(object, RTLD_DI_ORIGIN, origin))
    return origin;
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path();
}

/// Beside this code, in the `lib` beside a tool's `bin`, or else wherever the
/// loader finds it.
static fs::path findSimulator() {
  fs::path own = getOwnFolder();
  for (const fs::path &folder : {own, own.parent_path() / "lib"})
    if (fs::path path = folder / kSimulatorFile; !access(path.c_str(), F_OK))
      return path;
  return kSimulatorFile;
}

static Result<void *> openLibrary(HalfulpExecutor executor) {
  fs::path path =
      executor == HalfulpSimulator ? findSimulator() : "libcuda.so.1";
  if (void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL))
    return library;
  std::string reason = dlerror();
  return Error{HalfulpErrorUnavailable,
               executor == HalfulpSimulator
                   ? "cannot load the simulator (" + reason +
                         "); keep it beside Halfulp's other libraries"
                   : "cannot load the CUDA driver (" + reason +
                         "); without a GPU, use the executor 'simulator'"};
}

template <typename Function>
static bool bind(void *library, const char *symbol, Function *&function) {
  function = reinterpret_cast<Function *>(dlsym(library, symbol));
  return function;
}

static std::string formatVersion(int version) {
  return std::to_string(version / 1000) + "." +
         std::to_string(version % 1000 / 10);
}

static Result<Driver> load(HalfulpExecutor executor) {
  Result<void *> library = openLibrary(executor);
  if (!library)
    return library.getError();
  Driver driver;
  const char *missing = nullptr;
#define HALFULP_BIND(name, suffix, ...)                                        \
  if (!bind(*library, #name #suffix, driver.name))                             \
    missing = #name #suffix;
  HALFULP_CUDA_FUNCTIONS(HALFULP_BIND)
#undef HALFULP_BIND
  bind(*library, "halfulpSimulatorGetLastError", driver.getLastError);
  bind(*library, "halfulpSimulatorRecover", driver.recover);
  bind(*library, "halfulpSimulatorCarve", driver.carve);

  // An old driver lacks functions too, but its version says more.
  int &version = driver.version;
  if (driver.cuDriverGetVersion &&
      driver.cuDriverGetVersion(&version) == kSuccess &&
      version < kOldestVersion)
    return Error{HalfulpErrorUnavailable,
                 "the driver is for CUDA " + formatVersion(version) +
                     "; update it to one for " + formatVersion(kOldestVersion) +
                     " or later"};
  if (missing)
    return Error{HalfulpErrorUnavailable,
                 std::string("the CUDA driver has no function ") + missing};
  if (MaybeError error = driver.check(driver.cuInit(0), "initialize CUDA"))
    return Error{HalfulpErrorUnavailable, error->message};
  driver.process = getpid();
  return driver;
}

Result<const Driver *> Driver::get(HalfulpExecutor executor) {
  // Nothing here has a destructor: another thread may be in a call at exit.
  static std::mutex mutex;
  static std::optional<Driver> drivers[HalfulpSimulator + 1];
  std::scoped_lock lock(mutex);
  std::optional<Driver> &driver = drivers[executor];
  if (!driver) {
    Result<Driver> loaded = load(executor);
    if (!loaded)
      return loaded.getError();
    driver = *loaded;
  }
  if (driver->isInherited())
    return Error{HalfulpErrorUnavailable,
                 "CUDA does not work in a process that was forked after it was "
                 "initialized; start the process anew, as 'spawn' does"};
  return &*driver;
}

bool Driver::isInherited() const { return process != getpid(); }

static HalfulpErrorKind getKind(Code code) {
  switch (code) {
  case kOutOfMemory:
    return HalfulpErrorOutOfMemory;
  case kNoDevice:
  case kUnsupportedPtxVersion:
  case kNotSupported:
    return HalfulpErrorUnavailable;
  default:
    return HalfulpErrorDevice;
  }
}

MaybeError Driver::check(Code code, std::string_view action) const {
  if (code == kSuccess)
    return std::nullopt;
  std::string detail = getLastError ? getLastError() : "";
  // The driver leaves these null for a code that it does not know.
  const char *name = nullptr, *text = nullptr;
  cuGetErrorName(code, &name);
  cuGetErrorString(code, &text);
  return Error{getKind(code), "cannot " + std::string(action) + ": " +
                                  (text ? text : "unknown error") + " (" +
                                  (name ? name : std::to_string(code)) + ")" +
                                  (detail.empty() ? "" : "\n" + detail)};
}

} // namespace halfulp::runtime::cuda
