// The module halfulp._native: the C API for Python. _native.pyi documents it.

#include "Function.h"
#include "ResultPool.h"
#include "halfulp-c/Compiler.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include <span>

namespace nb = nanobind;
using namespace halfulp::python;

using Settings = std::map<std::string, std::string>;

static auto makeOptions(const Settings &settings) {
  std::unique_ptr<HalfulpOptions, decltype(&halfulpOptionsDestroy)> options(
      halfulpOptionsCreate(), halfulpOptionsDestroy);
  if (!options)
    throw std::bad_alloc();
  for (const auto &[option, value] : settings)
    check(halfulpOptionsSet(options.get(), option.c_str(), value.c_str()));
  return options;
}

static std::shared_ptr<HalfulpProgram>
compileProgram(const std::string &source, const std::string &name,
               const Settings &settings) {
  nb::gil_scoped_release release;
  HalfulpProgram *program = nullptr;
  check(halfulpCompile(source.data(), source.size(), name.c_str(),
                       makeOptions(settings).get(), &program));
  return {program, halfulpProgramDestroy};
}

static nb::dict compile(const std::string &source, const std::string &name,
                        const Settings &settings, nb::handle tensorType) {
  const auto program = compileProgram(source, name, settings);
  nb::dict functions;
  for (size_t i = 0; i < halfulpProgramGetFunctionCount(program.get()); ++i) {
    const Function function(program, i, tensorType);
    functions[function.getInfo().name] = function;
  }
  return functions;
}

static std::string report(const std::string &source, const std::string &name,
                          const Settings &settings) {
  nb::gil_scoped_release release;
  std::string json;
  auto keep = [](void *kept, const char *text, size_t length) {
    static_cast<std::string *>(kept)->assign(text, length);
  };
  check(halfulpReport(source.data(), source.size(), name.c_str(),
                      makeOptions(settings).get(), HalfulpReportJson, keep,
                      &json));
  return json;
}

/// For each saved argument: whether the forward function took or gave it, at
/// which position, and whether it is a scalar.
static nb::list getSavedArguments(const Function &function) {
  const HalfulpFunctionInfo &info = function.getInfo();
  nb::list saved;
  for (const auto *argument : std::span(info.arguments, info.argumentCount))
    if (argument->savedFrom != HalfulpNotSaved)
      saved.append(nb::make_tuple(argument->savedFrom == HalfulpSavedResult,
                                  argument->savedIndex, argument->isScalar));
  return saved;
}

static nb::list getNames(const HalfulpValueInfo *const *values, size_t count) {
  nb::list names;
  for (const HalfulpValueInfo *value : std::span(values, count))
    names.append(value->name);
  return names;
}

static nb::list getArgumentNames(const Function &function) {
  const HalfulpFunctionInfo &info = function.getInfo();
  return getNames(info.arguments, info.argumentCount);
}

static nb::list getResultNames(const Function &function) {
  const HalfulpFunctionInfo &info = function.getInfo();
  return getNames(info.results, info.resultCount);
}

NB_MODULE(_native, module) {
  const nb::exception<CompileError> compileError(module, "CompileError",
                                                 PyExc_RuntimeError);
  nb::class_<Function>(module, "Function")
      .def_prop_ro("argument_names", getArgumentNames)
      .def_prop_ro("result_names", getResultNames)
      .def_prop_ro("saved_arguments", getSavedArguments)
      .def("__call__", &Function::call)
      .def("enqueue", &Function::enqueue);
  module.def("compile", compile);
  module.def("report", report);
  module.def("gpu_target", halfulpGetGpuTarget);
  module.def("take_failed_check", [] { check(halfulpTakeFailedCheck()); });
  module.def("empty_pool", emptyPool);
  module.def("release_cached_memory", halfulpReleaseCachedMemory);
  // Dynamo's caches hold compiled functions until the interpreter is gone.
  nb::set_leak_warnings(false);
}
