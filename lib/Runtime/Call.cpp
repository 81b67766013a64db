#include "Call.h"

#include "Copy.h"
#include "Results.h"
#include "Strides.h"
#include "halfulp/Runtime/Tensor.h"

namespace halfulp::runtime {

/// Stands for the memory of an empty tensor, which the caller may leave null.
alignas(abi::kAlignment) static char emptyTensor[abi::kAlignment];

static Call &getCall(abi::Context *context) {
  return *static_cast<Call *>(context);
}

static int countThreads(const HalfulpCallOptions &options) {
  return options.threads ? options.threads : getDefaultThreads();
}

Call::Call(const FunctionSignature &function, const HalfulpCallOptions &options)
    : abi::Context(), function(function), options(options),
      team(countThreads(options)) {
  allocateResult = [](abi::Context *context, int64_t index,
                      const int64_t *sizes) {
    return getCall(context).provideResult(index, sizes);
  };
  workspace = [](abi::Context *context, int64_t bytes) -> void * {
    Call &call = getCall(context);
    return call.reserve(call.arena->workspace, bytes, "intermediate values");
  };
  carve = [](abi::Context *, void *memory, int64_t) { return memory; };
  parallelFor = [](abi::Context *context, abi::CpuTask task,
                   const void *arguments, int64_t items, int64_t scratchBytes) {
    return getCall(context).runTasks(task, arguments, items, scratchBytes);
  };
  fault = &faultWord;
  threads = countThreads(options);
}

Result<std::vector<abi::Argument>>
Call::makeDense(std::span<const HalfulpTensor> arguments) {
  auto getCopyBytes = [](const HalfulpTensor &tensor) -> size_t {
    if (isDenseAndAligned(tensor, getElementBytes(tensor.elementType)))
      return 0;
    return roundUp(*getDenseBytes(tensor.elementType, getSizes(tensor)),
                   abi::kAlignment);
  };
  size_t total = 0;
  for (const HalfulpTensor &argument : arguments)
    if (__builtin_add_overflow(total, getCopyBytes(argument), &total))
      total = SIZE_MAX;
  char *copy = nullptr;
  if (total) {
    copy = reserve(arena->argumentCopies, total, "dense copies of arguments");
    if (!copy)
      return *serviceError;
  }

  std::vector<abi::Argument> dense;
  dense.reserve(arguments.size());
  for (const HalfulpTensor &argument : arguments) {
    const void *data = argument.data ? argument.data : emptyTensor;
    if (size_t bytes = getCopyBytes(argument)) {
      copyToDense(argument, copy, team);
      data = std::exchange(copy, copy + bytes);
    }
    dense.push_back({data, argument.sizes});
  }
  return dense;
}

void *Call::provideResult(size_t index, const int64_t *sizes) {
  Result<std::span<char>> memory =
      requestResult(function, index, sizes, options);
  if (!memory) {
    serviceError = memory.getError();
    return nullptr;
  }
  adviseHugePages(memory->data(), memory->size());
  return memory->empty() ? emptyTensor : memory->data();
}

char *Call::reserve(Buffer &buffer, size_t bytes, const char *purpose) {
  char *memory = buffer.reserve(bytes);
  if (!memory)
    serviceError = {HalfulpErrorOutOfMemory,
                    "out of memory: '" + function.name + "' needs " +
                        std::to_string(bytes) + " bytes for " + purpose};
  return memory;
}

abi::Status Call::runTasks(abi::CpuTask task, const void *arguments,
                           int64_t items, int64_t scratchBytes) {
  // Whole pages, or one thread's prefetcher would pull in another's lines.
  constexpr size_t kPage = 4096;
  size_t stride = roundUp(scratchBytes, kPage), total = 0;
  if (scratchBytes < 0 || __builtin_mul_overflow(stride, threads, &total))
    total = SIZE_MAX;
  char *scratch = reserve(arena->scratch, total, "its threads' scratch");
  if (!scratch)
    return abi::kServiceFailed;
  team.forEachItem(items, [&](int64_t item, int thread) {
    task(arguments, item, scratch + thread * stride);
  });
  return abi::kSuccess;
}

} // namespace halfulp::runtime
