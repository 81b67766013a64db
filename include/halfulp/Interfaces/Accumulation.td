#ifndef HALFULP_INTERFACES_ACCUMULATION_TD
#define HALFULP_INTERFACES_ACCUMULATION_TD

include "mlir/IR/OpBase.td"

def AccumulatingOpInterface : OpInterface<"AccumulatingOpInterface"> {
  let cppNamespace = "::halfulp";
  let description = [{
    An op that sums many terms (N2). It works in the type of its results, so in
    legal IR they all have the accumulator's type.
  }];
  let methods = [
    InterfaceMethod<"The type from which the target chooses the accumulator.",
      "::mlir::Type", "getTermType", (ins), "",
      "return ::halfulp::detail::getTermType($_op);">,
    InterfaceMethod<[{
        The results that exist for the op's backward op, which takes them
        unrounded. They have no gradient.
      }],
      "::mlir::ResultRange", "getStatistics", (ins), "",
      "return $_op->getResults().take_back(0);">
  ];
}

#endif // HALFULP_INTERFACES_ACCUMULATION_TD
