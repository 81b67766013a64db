#include "DeviceCall.h"

#include "DeviceCopy.h"
#include "Runtime/Results.h"
#include "Runtime/Strides.h"
#include "TensorMap.h"
#include "halfulp/Runtime/Tensor.h"

#include <cstring>

namespace halfulp::runtime::cuda {

DeviceCall &DeviceCall::get(abi::Context *context) {
  return *static_cast<DeviceCall *>(context);
}

DeviceCall::DeviceCall(const Library &library, size_t index, Module &module,
                       const HalfulpCallOptions &options)
    : abi::Context(), library(library),
      function(library.signature.functions[index]),
      entry(library.entries[index]), module(module), options(options),
      stream(static_cast<Stream>(options.stream)),
      memory(module.driver, options, function.name), search(module, stream) {
  allocateResult = [](abi::Context *context, int64_t index,
                      const int64_t *sizes) {
    DeviceCall &call = get(context);
    return call.keep(call.provideResult(index, sizes));
  };
  workspace = [](abi::Context *context, int64_t bytes) {
    DeviceCall &call = get(context);
    return call.keep(call.memory.allocate(bytes, "intermediate values"));
  };
  scratch = [](abi::Context *context, int64_t bytes) {
    DeviceCall &call = get(context);
    return call.keep(call.provideScratch(bytes));
  };
  carve = [](abi::Context *context, void *start, int64_t bytes) {
    DeviceCall &call = get(context);
    return call.keep(call.carveBuffer(start, bytes));
  };
  launch = [](abi::Context *context, const char *name, int64_t blocks,
              int64_t threadsPerBlock, int64_t sharedBytes, void **parameters) {
    DeviceCall &call = get(context);
    // Generated code does not look at what `carve` gives.
    if (call.serviceError)
      return abi::kServiceFailed;
    return call.keep(call.module.launch(
        call.stream, name, blocks, threadsPerBlock, sharedBytes, parameters));
  };
  threads = module.gpu.multiprocessors;
  describeTensor = [](abi::Context *context, void *map, void *data,
                      int64_t elementBytes, int64_t rank,
                      const abi::MapDimension *dimensions) {
    DeviceCall &call = get(context);
    call.keep(cuda::describeTensor(call.module.driver, map, data, elementBytes,
                                   {dimensions, dimensions + rank}));
  };
  beginSearch = [](abi::Context *context, int64_t site, int64_t candidates,
                   int64_t guess, int64_t count, const int64_t *sizes) {
    DeviceCall &call = get(context);
    return call.keep(
        call.search.begin(site, candidates, guess, {sizes, sizes + count}), 1);
  };
  nextCandidate = [](abi::Context *context) {
    DeviceCall &call = get(context);
    return call.keep(call.search.next(), 0);
  };
}

MaybeError DeviceCall::enqueue(std::span<const HalfulpTensor> arguments,
                               int32_t *faultWord) {
  // Generated code reads scalars as aligned, and the caller's may not be.
  std::vector<int64_t> scalars(arguments.size());
  std::vector<abi::Argument> dense(arguments.size());
  for (size_t index = 0; index < arguments.size(); ++index) {
    const HalfulpTensor &argument = arguments[index];
    Result<const void *> data =
        function.arguments[index].isScalar
            ? std::memcpy(&scalars[index], argument.data,
                          getElementBytes(argument.elementType))
            : makeDense(argument);
    if (!data)
      return data.getError();
    dense[index] = {*data, argument.sizes};
  }
  fault = faultWord;
  int32_t status = entry(this, dense.data());
  return serviceError ? serviceError : describeFault(library.faults, status);
}

Result<const void *> DeviceCall::makeDense(const HalfulpTensor &argument) {
  if (isEmpty(argument))
    return getEmptyTensor();
  if (isDenseAndAligned(argument, abi::kDeviceAlignment))
    return argument.data;
  Result<void *> copy =
      memory.allocate(*getDenseBytes(argument.elementType, getSizes(argument)),
                      "a dense copy of an argument");
  if (!copy)
    return copy.getError();
  if (MaybeError error = enqueueDenseCopy(module, stream, argument, *copy))
    return *error;
  return *copy;
}

Result<void *> DeviceCall::provideResult(size_t index, const int64_t *sizes) {
  Result<std::span<char>> result =
      requestResult(function, index, sizes, options);
  if (!result)
    return result.getError();
  return result->empty() ? getEmptyTensor() : result->data();
}

/// Kernels run in order, so each can have the memory of the one before.
Result<void *> DeviceCall::provideScratch(size_t bytes) {
  if (bytes <= scratchBytes)
    return scratchMemory;
  memory.free(std::exchange(scratchMemory, getEmptyTensor()));
  scratchBytes = 0;
  Result<void *> larger = memory.allocate(bytes, "a kernel's scratch");
  if (larger) {
    scratchMemory = *larger;
    scratchBytes = bytes;
  }
  return larger;
}

Result<void *> DeviceCall::carveBuffer(void *start, size_t bytes) {
  const Driver &driver = module.driver;
  if (!driver.carve)
    return start;
  if (bytes == 0)
    return getEmptyTensor();
  Address view = 0;
  auto code =
      static_cast<Code>(driver.carve(&view, toAddress(start), bytes, stream));
  if (MaybeError error = driver.check(code, "carve a buffer from its arena"))
    return *error;
  return toPointer(view);
}

void *DeviceCall::keep(Result<void *> result) {
  if (result)
    return *result;
  keep(MaybeError(result.getError()));
  return nullptr;
}

int64_t DeviceCall::keep(Result<int64_t> result, int64_t onError) {
  if (result)
    return *result;
  keep(MaybeError(result.getError()));
  return onError;
}

abi::Status DeviceCall::keep(MaybeError error) {
  if (!serviceError)
    serviceError = std::move(error);
  return serviceError ? abi::kServiceFailed : abi::kSuccess;
}

} // namespace halfulp::runtime::cuda
