#include "halfulp/Runtime/Program.h"

#include "Cuda/ModuleList.h"
#include "Memory.h"
#include "Threads.h"

#include <algorithm>

namespace halfulp::runtime {

static bool fits(const HalfulpTensor &tensor, const ValueSignature &expected) {
  return tensor.elementType == expected.elementType &&
         std::ranges::equal(
             getSizes(tensor), expected.sizes, [](int64_t size, int64_t want) {
               return want == HALFULP_DYNAMIC_SIZE || size == want;
             });
}

/// What is wrong with an argument, as the end of a sentence.
static std::optional<std::string> findProblem(const HalfulpTensor &tensor,
                                              const ValueSignature &expected) {
  if (static_cast<unsigned>(tensor.elementType) >= kElementTypeCount)
    return "has an unknown element type";
  if (tensor.rank && !tensor.sizes)
    return "has a rank but no sizes";
  std::optional<size_t> bytes =
      getDenseBytes(tensor.elementType, getSizes(tensor));
  if (!bytes)
    return "has sizes that are negative or too large";
  if (!fits(tensor, expected))
    return "must have the type " + expected.formatType() + ", but is a " +
           formatTensorType(tensor.elementType, getSizes(tensor));
  if (*bytes && !tensor.data)
    return "has elements but no memory";
  return std::nullopt;
}

static MaybeError checkCall(const FunctionSignature &function,
                            std::span<const HalfulpTensor> arguments,
                            const HalfulpCallOptions &options) {
  if (options.threads < 0 || options.threads > kMaxThreads)
    return Error{HalfulpErrorInvalidOption,
                 "cannot run on " + std::to_string(options.threads) +
                     " threads; give 1 to " + std::to_string(kMaxThreads) +
                     ", or 0 for OpenMP's default"};
  if (options.memory != HalfulpHostMemory &&
      options.memory != HalfulpDeviceMemory)
    return Error{HalfulpErrorInvalidOption,
                 "set memory to HalfulpHostMemory or HalfulpDeviceMemory"};
  if (!options.allocateWorking != !options.freeWorking)
    return Error{HalfulpErrorInvalidOption,
                 "set both allocateWorking and freeWorking, or neither"};
  if (!options.allocateResult && !function.results.empty())
    return Error{HalfulpErrorInvalidArgument,
                 "'" + function.name + "' has results; set allocateResult"};
  if (arguments.size() != function.arguments.size())
    return Error{HalfulpErrorInvalidArgument,
                 "'" + function.name + "' takes " +
                     std::to_string(function.arguments.size()) +
                     " arguments, but was given " +
                     std::to_string(arguments.size())};
  for (size_t index = 0; index < arguments.size(); ++index)
    if (auto problem = findProblem(arguments[index], function.arguments[index]))
      return Error{HalfulpErrorInvalidArgument,
                   "the argument '" + function.arguments[index].name +
                       "' of '" + function.name + "' " + *problem};
  return std::nullopt;
}

/// A line that helps to see why a check failed. A model has hundreds of
/// arguments, so those with dynamic sizes come first and the list is cut.
static std::string describeArguments(const FunctionSignature &function,
                                     std::span<const HalfulpTensor> arguments) {
  constexpr size_t kMaxListed = 8;
  std::vector<size_t> order;
  for (bool dynamic : {true, false})
    for (size_t index = 0; index < arguments.size(); ++index)
      if (dynamic == (std::ranges::count(function.arguments[index].sizes,
                                         HALFULP_DYNAMIC_SIZE) != 0))
        order.push_back(index);
  order.resize(std::min(order.size(), kMaxListed));
  std::ranges::sort(order);

  std::string text = "\nin a call of " + function.name + "(";
  for (size_t index : order) {
    ValueSignature actual = function.arguments[index];
    Sizes sizes = getSizes(arguments[index]);
    actual.sizes.assign(sizes.begin(), sizes.end());
    text += index == order.front() ? "" : ", ";
    text += actual.name + ": " + actual.formatType();
  }
  if (size_t omitted = arguments.size() - order.size())
    text += ", and " + std::to_string(omitted) + " more";
  return text + ")";
}

static Error makeNoSuchFunctionError(const Signature &signature,
                                     const std::string &which) {
  std::string message = "there is no public function " + which + "; there is ";
  for (const FunctionSignature &function : signature.functions)
    message += (&function == &signature.functions.front() ? "'" : ", '") +
               function.name + "'";
  return {HalfulpErrorInvalidArgument,
          signature.functions.empty() ? message + "none" : message};
}

Result<size_t> Program::findFunction(std::string_view name) const {
  for (size_t index = 0; index < signature.functions.size(); ++index)
    if (signature.functions[index].name == name)
      return index;
  return makeNoSuchFunctionError(signature, "'" + std::string(name) + "'");
}

MaybeError Program::run(size_t function,
                        std::span<const HalfulpTensor> arguments,
                        const HalfulpCallOptions &options) const {
  if (function >= signature.functions.size())
    return makeNoSuchFunctionError(signature, std::to_string(function));
  const FunctionSignature &callee = signature.functions[function];
  if (MaybeError error = checkCall(callee, arguments, options))
    return error;

  DefaultFloatEnvironment environment;
  MaybeError error = execute(function, arguments, options);
  if (error && error->kind == HalfulpErrorFailedCheck)
    error->message += describeArguments(callee, arguments);
  return error;
}

Result<std::vector<Tensor>>
Program::run(size_t function, std::span<const HalfulpTensor> arguments,
             int32_t threads) const {
  if (function >= signature.functions.size())
    return makeNoSuchFunctionError(signature, std::to_string(function));
  struct Results {
    const std::vector<ValueSignature> &types;
    std::vector<Tensor> tensors = std::vector<Tensor>(types.size());
  } results{signature.functions[function].results};

  auto allocate = [](void *userData, size_t index, const int64_t *sizes,
                     size_t /*bytes*/) -> void * {
    Results &results = *static_cast<Results *>(userData);
    const ValueSignature &type = results.types[index];
    Result<Tensor> tensor =
        Tensor::allocate(type.elementType, {sizes, type.sizes.size()});
    if (!tensor)
      return nullptr;
    results.tensors[index] = std::move(*tensor);
    return results.tensors[index].getBytes().data();
  };
  HalfulpCallOptions options{};
  options.allocateResult = allocate;
  options.userData = &results;
  options.threads = threads;
  if (MaybeError error = run(function, arguments, options))
    return *error;
  return std::move(results.tensors);
}

void releaseCachedMemory() {
  releaseIdleArenas();
  cuda::unloadAllOrphans();
}

} // namespace halfulp::runtime
