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

HalfulpError *halfulpReport(const char *source, size_t length,
                            const char *sourceName,
                            const HalfulpOptions *options,
                            HalfulpReportFormat format, HalfulpWrite write,
                            void *userData) {
  return capi::guard([&]() -> MaybeError {
    if ((length && !source) || !sourceName || !write)
      return capi::makeNullError("halfulpReport");
    if (format != HalfulpReportText && format != HalfulpReportJson)
      return Error{HalfulpErrorInvalidArgument,
                   "halfulpReport was given an unknown format"};
    Result<std::string> report = emit(
        {{source, length}, sourceName}, options ? options->options : Options(),
        format == HalfulpReportJson ? Output::JsonReport : Output::Report);
    if (!report)
      return report.getError();
    write(userData, report->data(), report->size());
    return std::nullopt;
  });
}
