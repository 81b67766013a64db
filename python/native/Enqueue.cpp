// A call on device memory. Python allocates, and not DLPack's allocator: its
// tensors only wrap their memory, so PyTorch's `record_stream` would ignore
// them.

#include "Function.h"

#include <exception>
#include <span>

namespace nb = nanobind;
using namespace halfulp::python;

namespace {
/// The runtime calls it without the GIL.
class Allocator {
public:
  Allocator(const HalfulpFunctionInfo &function, const TensorType &tensorType,
            DLDevice device, const nb::callable &empty)
      : results(function.resultCount), function(function),
        tensorType(tensorType), device(device), empty(empty) {}

  void attach(HalfulpCallOptions &options) {
    options.userData = this;
    options.allocateResult = [](void *self, size_t index, const int64_t *sizes,
                                size_t) {
      return static_cast<Allocator *>(self)->allocateResult(index, sizes);
    };
    options.allocateWorking = [](void *self, size_t bytes) {
      return static_cast<Allocator *>(self)->allocateWorking(bytes);
    };
    options.freeWorking = [](void *self, void *memory) {
      static_cast<Allocator *>(self)->freeWorking(memory);
    };
  }

  std::vector<nb::object> results;
  /// What `empty` has raised, such as PyTorch's own error for a lack of memory.
  std::exception_ptr exception;

private:
  struct Allocation {
    nb::object tensor;
    void *memory = nullptr;
  };

  /// Keeps an exception from crossing the C API.
  void *guard(auto body) noexcept {
    const nb::gil_scoped_acquire acquire;
    try {
      return body();
    } catch (...) {
      exception = std::current_exception();
      return nullptr;
    }
  }

  Allocation allocate(std::span<const int64_t> sizes, HalfulpElementType type,
                      bool onHost) {
    nb::list shape;
    for (const int64_t size : sizes)
      shape.append(size);
    const nb::object tensor = empty(shape, ElementType::get(type).name, onHost);
    return {tensor, getData(tensorType.share(tensor, onHost ? kHost : device))};
  }

  void *allocateResult(size_t index, const int64_t *sizes) {
    return guard([&] {
      const HalfulpValueInfo &info = *function.results[index];
      auto [tensor, memory] =
          allocate({sizes, info.rank}, info.elementType, info.isScalar);
      results[index] = std::move(tensor);
      return memory;
    });
  }

  void *allocateWorking(int64_t bytes) {
    return guard([&] {
      working.push_back(allocate({&bytes, 1}, HalfulpU8, /*onHost=*/false));
      return working.back().memory;
    });
  }

  void freeWorking(void *memory) {
    const nb::gil_scoped_acquire acquire;
    std::erase_if(
        working, [&](const Allocation &each) { return each.memory == memory; });
  }

  const HalfulpFunctionInfo &function;
  const TensorType &tensorType;
  DLDevice device;
  const nb::callable &empty;
  std::vector<Allocation> working;
};
} // namespace

nb::list Function::enqueue(const nb::list &objects,
                           std::pair<int32_t, int32_t> device, uintptr_t stream,
                           const nb::callable &empty) const {
  const DLDevice place = {static_cast<DLDeviceType>(device.first),
                          device.second};
  const Arguments arguments(objects, getInfo(), tensorType, place);
  Allocator allocator(getInfo(), tensorType, place, empty);
  HalfulpCallOptions options{};
  options.structSize = sizeof(options);
  allocator.attach(options);
  options.memory = HalfulpDeviceMemory;
  options.device = place.device_id;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has it as a number.
  options.stream = reinterpret_cast<void *>(stream);

  HalfulpError *error = nullptr;
  {
    // The first call compiles the PTX, and a launch waits if the queue is full.
    const nb::gil_scoped_release release;
    error = halfulpProgramRun(program.get(), index, arguments.data(),
                              arguments.size(), &options);
  }
  if (allocator.exception) {
    halfulpErrorDestroy(error);
    std::rethrow_exception(allocator.exception);
  }
  check(error);

  nb::list tensors;
  for (const nb::object &tensor : allocator.results)
    tensors.append(tensor);
  return tensors;
}
