// Python's tensors and numbers as the C API takes them. Any tensor type will do
// that offers DLPack's C exchange API.

#ifndef HALFULP_PYTHON_TENSORS_H
#define HALFULP_PYTHON_TENSORS_H

#include "halfulp-c/Runtime.h"

#include <dlpack/dlpack.h>
#include <nanobind/nanobind.h>

#include <memory>
#include <vector>

namespace halfulp::python {

inline constexpr DLDevice kHost = {kDLCPU, 0};

struct ElementType {
  static const ElementType &get(HalfulpElementType type);

  HalfulpElementType ours;
  DLDataType theirs;
  /// As array libraries spell it.
  const char *name;
};

struct Release {
  void operator()(DLManagedTensorVersioned *tensor) const {
    if (tensor->deleter)
      tensor->deleter(tensor);
  }
};
using ManagedTensor = std::unique_ptr<DLManagedTensorVersioned, Release>;

void *getData(const ManagedTensor &tensor);

struct TensorType {
  explicit TensorType(nanobind::handle type);

  /// Shares the memory of `object`, which must be on `device`.
  ManagedTensor share(nanobind::handle object, DLDevice device) const;

  nanobind::object type;
  const DLPackExchangeAPI *exchange;
};

/// A call's arguments, whose memory it keeps alive while the GIL is released.
class Arguments {
public:
  /// Tensors must be on `device`. A scalar is an int, a float, or a tensor of
  /// rank 0 on the host.
  Arguments(const nanobind::list &objects, const HalfulpFunctionInfo &function,
            const TensorType &tensorType, DLDevice device);
  Arguments(const Arguments &) = delete;

  const HalfulpTensor *data() const { return tensors.data(); }
  size_t size() const { return tensors.size(); }

private:
  struct Storage {
    ManagedTensor tensor;
    int64_t integer;
    double real;
  };

  std::vector<Storage> storage;
  std::vector<HalfulpTensor> tensors;
};

} // namespace halfulp::python

#endif // HALFULP_PYTHON_TENSORS_H
