#include "Function.h"

#include "ResultPool.h"

#include <string>

namespace nb = nanobind;
using namespace halfulp::python;

namespace {
struct Results {
  const DLPackExchangeAPI *exchange;
  const HalfulpValueInfo *const *infos;
  std::vector<ManagedTensor> tensors;
};
} // namespace

/// Neither the pool nor the tensor library needs the GIL.
static void *allocateResult(void *userData, size_t index, const int64_t *sizes,
                            size_t bytes) {
  auto &results = *static_cast<Results *>(userData);
  const HalfulpValueInfo &info = *results.infos[index];
  DLTensor prototype = {.data = nullptr,
                        .device = kHost,
                        .ndim = static_cast<int32_t>(info.rank),
                        .dtype = ElementType::get(info.elementType).theirs,
                        .shape = const_cast<int64_t *>(sizes),
                        .strides = nullptr,
                        .byte_offset = 0};
  if (bytes >= kLeastPooledBytes) {
    results.tensors[index] = allocatePooled(prototype, bytes);
    return results.tensors[index] ? getData(results.tensors[index]) : nullptr;
  }
  // The runtime reports a failure itself, with the result's name and size.
  auto ignoreError = [](void *, const char *, const char *) {};
  DLManagedTensorVersioned *tensor = nullptr;
  if (results.exchange->managed_tensor_allocator(&prototype, &tensor, nullptr,
                                                 ignoreError))
    return nullptr;
  results.tensors[index].reset(tensor);
  return getData(results.tensors[index]);
}

void halfulp::python::check(HalfulpError *error) {
  if (!error)
    return;
  const HalfulpErrorKind kind = halfulpErrorGetKind(error);
  const std::string message = halfulpErrorGetMessage(error);
  halfulpErrorDestroy(error);
  switch (kind) {
  case HalfulpErrorInvalidProgram:
    throw CompileError(message);
  case HalfulpErrorInvalidOption:
  case HalfulpErrorInvalidArgument:
    throw std::invalid_argument(message);
  default:
    throw std::runtime_error(message);
  }
}

nb::list Function::call(const nb::list &objects, int32_t threads) const {
  const Arguments arguments(objects, getInfo(), tensorType, kHost);
  const DLPackExchangeAPI *exchange = tensorType.exchange;
  Results results = {exchange, getInfo().results,
                     std::vector<ManagedTensor>(getInfo().resultCount)};
  HalfulpCallOptions options{};
  options.structSize = sizeof(options);
  options.allocateResult = allocateResult;
  options.userData = &results;
  options.threads = threads;
  {
    nb::gil_scoped_release release;
    check(halfulpProgramRun(program.get(), index, arguments.data(),
                            arguments.size(), &options));
  }

  nb::list tensors;
  for (ManagedTensor &tensor : results.tensors) {
    void *object = nullptr;
    if (exchange->managed_tensor_to_py_object_no_sync(tensor.release(),
                                                      &object))
      throw nb::python_error();
    tensors.append(nb::steal(static_cast<PyObject *>(object)));
  }
  return tensors;
}
