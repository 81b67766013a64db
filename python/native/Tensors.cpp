#include "Tensors.h"

#include <algorithm>
#include <array>

namespace nb = nanobind;

namespace halfulp::python {

static constexpr auto kElementTypes = std::to_array<ElementType>({
    {HalfulpF32, {kDLFloat, 32, 1}, "float32"},
    {HalfulpBF16, {kDLBfloat, 16, 1}, "bfloat16"},
    {HalfulpF16, {kDLFloat, 16, 1}, "float16"},
    {HalfulpF64, {kDLFloat, 64, 1}, "float64"},
    {HalfulpI64, {kDLInt, 64, 1}, "int64"},
    {HalfulpI32, {kDLInt, 32, 1}, "int32"},
    {HalfulpI16, {kDLInt, 16, 1}, "int16"},
    {HalfulpI8, {kDLInt, 8, 1}, "int8"},
    {HalfulpU8, {kDLUInt, 8, 1}, "uint8"},
    {HalfulpBool, {kDLBool, 8, 1}, "bool"},
    {HalfulpF8E4M3FN, {kDLFloat8_e4m3fn, 8, 1}, "float8_e4m3fn"},
    {HalfulpF8E5M2, {kDLFloat8_e5m2, 8, 1}, "float8_e5m2"},
    {HalfulpF8E8M0FNU, {kDLFloat8_e8m0fnu, 8, 1}, "float8_e8m0fnu"},
});

const ElementType &ElementType::get(HalfulpElementType type) {
  return *std::ranges::find(kElementTypes, type, &ElementType::ours);
}

void *getData(const ManagedTensor &tensor) {
  return static_cast<char *>(tensor->dl_tensor.data) +
         tensor->dl_tensor.byte_offset;
}

TensorType::TensorType(nb::handle type)
    : type(nb::borrow(type)),
      exchange(static_cast<const DLPackExchangeAPI *>(PyCapsule_GetPointer(
          nb::getattr(type, "__dlpack_c_exchange_api__").ptr(),
          "dlpack_exchange_api"))) {
  if (!exchange)
    throw nb::python_error();
  if (exchange->header.version.major != DLPACK_MAJOR_VERSION)
    throw nb::type_error("the tensor type speaks another version of DLPack; "
                         "build Halfulp again");
}

ManagedTensor TensorType::share(nb::handle object, DLDevice device) const {
  DLManagedTensorVersioned *shared = nullptr;
  if (exchange->managed_tensor_from_py_object_no_sync(object.ptr(), &shared))
    throw nb::python_error();
  ManagedTensor tensor(shared);
  DLDevice actual = tensor->dl_tensor.device;
  if (actual.device_type != device.device_type ||
      actual.device_id != device.device_id)
    throw nb::value_error(device.device_type == kDLCPU
                              ? "a tensor is not in host memory"
                              : "a tensor is not on the function's GPU");
  return tensor;
}

static HalfulpTensor describe(const ManagedTensor &managed) {
  const DLTensor &tensor = managed->dl_tensor;
  const auto *type = std::ranges::find_if(kElementTypes, [&](ElementType type) {
    return type.theirs.code == tensor.dtype.code &&
           type.theirs.bits == tensor.dtype.bits &&
           type.theirs.lanes == tensor.dtype.lanes;
  });
  if (type == kElementTypes.end())
    throw nb::type_error("Halfulp does not know this tensor's element type");
  return {getData(managed), type->ours, static_cast<size_t>(tensor.ndim),
          tensor.shape, tensor.strides};
}

Arguments::Arguments(const nb::list &objects,
                     const HalfulpFunctionInfo &function,
                     const TensorType &tensorType, DLDevice device)
    : storage(objects.size()) {
  tensors.reserve(storage.size());
  for (nb::handle object : objects) {
    // The runtime reports a wrong count.
    bool onHost =
        size() < function.argumentCount && function.arguments[size()]->isScalar;
    Storage &held = storage[size()];
    if (nb::isinstance(object, tensorType.type)) {
      held.tensor = tensorType.share(object, onHost ? kHost : device);
      tensors.push_back(describe(held.tensor));
    } else if (!onHost && device.device_type != kDLCPU) {
      throw nb::type_error("an argument on the GPU is not a tensor");
    } else if (nb::try_cast(object, held.integer, /*convert=*/false)) {
      tensors.push_back({&held.integer, HalfulpI64, 0, nullptr, nullptr});
    } else if (nb::try_cast(object, held.real, /*convert=*/false)) {
      tensors.push_back({&held.real, HalfulpF64, 0, nullptr, nullptr});
    } else {
      throw nb::type_error("an argument is neither a tensor, a 64-bit integer "
                           "nor a float");
    }
  }
}

} // namespace halfulp::python
