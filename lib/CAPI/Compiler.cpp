#include "halfulp-c/Compiler.h"

#include "Handles.h"
#include "halfulp/Compiler/Compiler.h"

using namespace halfulp;

struct HalfulpOptions {
  Options options;
};

HalfulpOptions *halfulpOptionsCreate() {
  return new (std::nothrow) HalfulpOptions;
}

void halfulpOptionsDestroy(HalfulpOptions *options) { delete options; }

HalfulpError *halfulpOptionsSet(HalfulpOptions *options, const char *name,
                                const char *value) {
  return capi::guard([&]() -> MaybeError {
    if (!options || !name || !value)
      return capi::makeNullError("halfulpOptionsSet");
    return options->options.set(name, value);
  });
}

HalfulpError *halfulpCompile(const char *source, size_t length,
                             const char *sourceName,
                             const HalfulpOptions *options,
                             HalfulpProgram **program) {
  return capi::guard([&]() -> MaybeError {
    if ((length && !source) || !sourceName || !program)
      return capi::makeNullError("halfulpCompile");
    return capi::wrap(compile({{source, length}, sourceName},
                              options ? options->options : Options()),
                      program);
  });
}
