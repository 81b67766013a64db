#include "halfulp-c/Runtime.h"

#include "Handles.h"

using namespace halfulp;

HalfulpProgram::HalfulpProgram(std::unique_ptr<runtime::Program> wrapped)
    : program(std::move(wrapped)) {
  auto describe = [&](const std::vector<runtime::ValueSignature> &signatures) {
    std::vector<const HalfulpValueInfo *> &list = lists.emplace_back();
    for (const runtime::ValueSignature &value : signatures) {
      values.push_back({value.name.c_str(), value.elementType, value.isScalar,
                        value.sizes.size(), value.sizes.data(), value.savedFrom,
                        value.savedIndex});
      list.push_back(&values.back());
    }
    return list.data();
  };
  for (const auto &function : program->getSignature().functions)
    functions.push_back({function.name.c_str(), function.arguments.size(),
                         describe(function.arguments), function.results.size(),
                         describe(function.results)});
}

HalfulpError *capi::getOutOfMemoryError() {
  // The message is short enough for a string to hold it inline.
  static HalfulpError error{{HalfulpErrorOutOfMemory, "out of memory"}};
  return &error;
}

MaybeError capi::wrap(Result<std::unique_ptr<runtime::Program>> result,
                      HalfulpProgram **program) {
  *program = nullptr;
  if (!result)
    return result.getError();
  *program = new HalfulpProgram(std::move(*result));
  return std::nullopt;
}

HalfulpErrorKind halfulpErrorGetKind(const HalfulpError *error) {
  return error->error.kind;
}

const char *halfulpErrorGetMessage(const HalfulpError *error) {
  return error->error.message.c_str();
}

void halfulpErrorDestroy(HalfulpError *error) {
  if (error != capi::getOutOfMemoryError())
    delete error;
}

HalfulpError *halfulpProgramLoad(const char *path, HalfulpExecutor executor,
                                 HalfulpProgram **program) {
  return capi::guard([&]() -> MaybeError {
    if (!path || !program)
      return capi::makeNullError("halfulpProgramLoad");
    return capi::wrap(runtime::loadLibraryFile(path, executor), program);
  });
}

void halfulpProgramDestroy(HalfulpProgram *program) { delete program; }

size_t halfulpProgramGetFunctionCount(const HalfulpProgram *program) {
  return program->functions.size();
}

const HalfulpFunctionInfo *
halfulpProgramGetFunction(const HalfulpProgram *program, size_t function) {
  return function < program->functions.size() ? &program->functions[function]
                                              : nullptr;
}

HalfulpError *halfulpProgramRun(const HalfulpProgram *program, size_t function,
                                const HalfulpTensor *arguments,
                                size_t argumentCount,
                                const HalfulpCallOptions *options) {
  return capi::guard([&]() -> MaybeError {
    if (!program || !options || (argumentCount && !arguments))
      return capi::makeNullError("halfulpProgramRun");
    // Once the struct grows, a shorter one stands for zeros in what it lacks.
    if (options->structSize != sizeof(HalfulpCallOptions))
      return Error{HalfulpErrorInvalidOption,
                   "set structSize to sizeof(HalfulpCallOptions), with headers "
                   "that are no newer than this library"};
    return program->program->run(function, {arguments, argumentCount},
                                 *options);
  });
}

void halfulpReleaseCachedMemory() {
  halfulpErrorDestroy(capi::guard([] {
    runtime::releaseCachedMemory();
    return MaybeError();
  }));
}

HalfulpError *halfulpTakeFailedCheck() {
  return capi::guard(runtime::takeFailedCheck);
}

const char *halfulpGetGpuTarget(int major, int minor) {
  return runtime::getGpuTarget(major, minor);
}
