#include "ReferenceProgram.h"

#include "halfulp/Reference/Interpreter.h"
#include "halfulp/Runtime/HostProgram.h"
#include "mlir/IR/TypeUtilities.h"

#include <mutex>

using namespace mlir;

namespace halfulp {

namespace {

class ReferenceProgram final : public runtime::HostProgram {
public:
  explicit ReferenceProgram(std::unique_ptr<Compilation> legal)
      : HostProgram(legal->getSignature()), legal(std::move(legal)) {}

private:
  MaybeError compute(size_t index, abi::Context &context,
                     const abi::Argument *arguments) const override {
    std::scoped_lock lock(mutex);
    const runtime::FunctionSignature &callee = getSignature().functions[index];
    auto function = legal->getModule().lookupSymbol<func::FuncOp>(callee.name);

    std::vector<reference::Tensor> inputs;
    for (auto [position, declared] : llvm::enumerate(callee.arguments)) {
      ArrayRef<int64_t> sizes(arguments[position].sizes, declared.sizes.size());
      const auto *data =
          static_cast<const std::byte *>(arguments[position].data);
      size_t bytes = *runtime::getDenseBytes(declared.elementType, sizes);
      inputs.push_back({getElementTypeOrSelf(function.getArgument(position)),
                        llvm::to_vector(sizes),
                        {data, data + bytes}});
    }

    llvm::Expected<std::vector<reference::Tensor>> results =
        reference::interpret(function, inputs);
    if (!results)
      return Error{HalfulpErrorFailedCheck,
                   llvm::toString(results.takeError())};
    for (auto [position, result] : llvm::enumerate(*results)) {
      void *memory =
          context.allocateResult(&context, position, result.sizes.data());
      if (!memory)
        break;
      llvm::copy(result.bytes, static_cast<std::byte *>(memory));
    }
    return std::nullopt;
  }

  std::unique_ptr<Compilation> legal;
  /// Calls take turns, since the context has given up its threads and locks.
  /// The caller's allocator may call again.
  mutable std::recursive_mutex mutex;
};

} // namespace

Result<std::unique_ptr<runtime::Program>>
createReferenceProgram(Source source, const Options &options) {
  auto legal = std::make_unique<Compilation>(options);
  if (MaybeError error = legal->legalize(source))
    return *error;
  if (MaybeError error = legal->insertProbes())
    return *error;
  // The PTX of a GPU target is dumped whatever runs the program.
  if (legal->getChip() != Chip::Cpu && !options.dumpDirectory.empty())
    if (Result<std::string> ptx = emit(source, options, Output::Ptx); !ptx)
      return ptx.getError();
  // A program may live long, and should not keep a pool of idle threads.
  legal->getModule().getContext()->disableMultithreading();
  return std::make_unique<ReferenceProgram>(std::move(legal));
}

} // namespace halfulp
