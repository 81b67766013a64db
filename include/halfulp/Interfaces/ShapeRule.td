#ifndef HALFULP_INTERFACES_SHAPERULE_TD
#define HALFULP_INTERFACES_SHAPERULE_TD

include "mlir/IR/OpBase.td"

def ShapeRuleOpInterface : OpInterface<"ShapeRuleOpInterface"> {
  let cppNamespace = "::halfulp";
  let description = [{
    An op states once what it requires of its operands' sizes, and what its
    results' sizes are. The verifier evaluates that rule on types, the
    interpreter on tensors, and the compiler on `index` values, where it yields
    the run-time checks.
  }];
  let methods = [
    InterfaceMethod<"Appends the shape of each result to `results`.",
      "::llvm::LogicalResult", "inferShapes",
      (ins "::halfulp::ShapeContext &":$shapes,
           "::llvm::SmallVectorImpl<::halfulp::Shape> &":$results)>
  ];
  let verify = [{ return ::halfulp::detail::verifyShapeRule($_op); }];
}

#endif // HALFULP_INTERFACES_SHAPERULE_TD
