#include "Recipes/Ports.h"

#include "halfulp/Dialect/Train/Elementwise.h"
#include "halfulp/Support/Names.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

Value Ports::getArgument(StringAttr name, Type type, Location location) {
  Value &argument = arguments[name];
  if (!argument)
    argument = block.addArgument(type, location);
  return argument;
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
  if (arguments.empty() && results.empty())
    return success();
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
