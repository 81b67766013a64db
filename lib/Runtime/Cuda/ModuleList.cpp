#include "ModuleList.h"

#include "halfulp/Runtime/ForkSafeMutex.h"
#include "halfulp/Runtime/Program.h"

#include <algorithm>

namespace halfulp::runtime {

using cuda::Module;
using Modules = std::vector<std::unique_ptr<Module>>;

namespace {
struct ModuleList {
  /// The child of a fork may still ask for failed checks, or release memory.
  std::mutex &mutex = getForkSafeMutex<ModuleList>();
  Modules modules;
};
} // namespace

/// Never destroyed: at exit the driver may have shut down already.
static ModuleList &getList() {
  static auto *list = new ModuleList;
  return *list;
}

/// Takes out the modules for which `condition` holds.
static Modules extract(auto condition) {
  ModuleList &list = getList();
  std::scoped_lock lock(list.mutex);
  Modules taken;
  for (std::unique_ptr<Module> &module : list.modules)
    if (condition(*module))
      taken.push_back(std::move(module));
  std::erase(list.modules, nullptr);
  return taken;
}

static MaybeError takeFirstFailedCheck(auto condition) {
  ModuleList &list = getList();
  std::scoped_lock lock(list.mutex);
  for (const std::unique_ptr<Module> &module : list.modules)
    if (condition(*module))
      if (MaybeError error = module->takeFailedCheck())
        return error;
  return std::nullopt;
}

MaybeError takeFailedCheck() {
  return takeFirstFailedCheck(
      [](const Module &module) { return !module.driver.isInherited(); });
}

namespace cuda {

Module &keepModule(std::unique_ptr<Module> module) {
  ModuleList &list = getList();
  std::scoped_lock lock(list.mutex);
  return *list.modules.emplace_back(std::move(module));
}

MaybeError takeFailedCheck(const ContextScope &scope) {
  return takeFirstFailedCheck([&](const Module &module) {
    return module.isIn(scope.driver, scope.getId());
  });
}

void unloadIdleOrphans(const ContextScope &scope) {
  extract([&](const Module &module) {
    return module.isOrphan && !module.mayHaveWork() &&
           module.isIn(scope.driver, scope.getId());
  });
}

static bool isInCurrentContext(const Module &module) {
  ContextId id = 0;
  return !module.driver.isInherited() &&
         module.driver.cuCtxGetId(nullptr, &id) == kSuccess &&
         module.isIn(module.driver, id);
}

void unloadAllOrphans() {
  for (std::unique_ptr<Module> &module : extract([](const Module &module) {
         return module.isOrphan && isInCurrentContext(module);
       }))
    // A failed check has yet to be reported.
    if (module->driver.cuCtxSynchronize() != kSuccess ||
        module->hasFailedCheck())
      keepModule(std::move(module));
}

} // namespace cuda
} // namespace halfulp::runtime
