#include "Recipes/Ports.h"

#include "halfulp/Dialect/Train/Elementwise.h"
#include "halfulp/Support/Names.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

Value Ports::findWritten(StringAttr name) {
  if (auto function = dyn_cast<func::FuncOp>(block.getParentOp()))
    for (unsigned index : llvm::seq(function.getFunctionType().getNumInputs()))
      if (function.getArgAttr(index, kNameAttribute) == name)
        return block.getArgument(index);
  return {};
}

Value Ports::getArgument(StringAttr name, Type type, Location location) {
  Value known = arguments.lookup(name);
  if (!known)
    known = findWritten(name);
  if (!known)
    return arguments[name] = block.addArgument(type, location);
  if (failed(verifyCompatibleShape(known.getType(), type)) ||
      getElementTypeOrSelf(known) != getElementTypeOrSelf(type)) {
    if (!std::exchange(hasClash, true))
      emitError(location) << "this layer needs the argument " << name << " as "
                          << type << ", but it is " << known.getType()
                          << "; rename the state or the argument";
    return block.addArgument(type, location);
  }
  return known;
}

void Ports::returnAmax(StringAttr name, Value amax) {
  Value &result = results[name];
  OpBuilder builder(block.getTerminator());
  result = !result || result == amax
               ? amax
               : MaximumOp::create(builder, amax.getLoc(), amax.getType(),
                                   ValueRange{result, amax});
}

LogicalResult Ports::finish() {
  if (hasClash || (arguments.empty() && results.empty()))
    return failure(hasClash);
  Operation *exit = block.getTerminator();
  exit->insertOperands(exit->getNumOperands(),
                       llvm::to_vector(results.values()));
  Builder builder(exit->getContext());

  if (auto region = dyn_cast<BackwardOp>(block.getParentOp())) {
    auto extend = [&](ArrayAttr names, auto more) {
      return builder.getArrayAttr(llvm::to_vector(
          llvm::concat<const Attribute>(names.getValue(), more)));
    };
    region.setNamedArgumentsAttr(
        extend(region.getNamedArguments(), llvm::to_vector(arguments.keys())));
    region.setNamedResultsAttr(
        extend(region.getNamedResults(), llvm::to_vector(results.keys())));
    return success();
  }

  auto function = cast<func::FuncOp>(block.getParentOp());
  if (!function.symbolKnownUseEmpty(function->getParentOp()))
    return function.emitError("a recipe adds to the signature of @")
           << function.getName()
           << ", but it is used as a value; call it by name";
  SmallVector<DictionaryAttr> onArguments, onResults;
  function.getAllArgAttrs(onArguments);
  function.getAllResultAttrs(onResults);
  for (Attribute name : arguments.keys())
    onArguments.push_back(getNameDictionary(name));
  for (Attribute name : results.keys())
    onResults.push_back(getNameDictionary(name));
  function.setType(builder.getFunctionType(block.getArgumentTypes(),
                                           exit->getOperandTypes()));
  function.setAllArgAttrs(onArguments);
  function.setAllResultAttrs(onResults);
  return success();
}
