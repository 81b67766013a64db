#include "Bounds.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;

namespace halfulp::conversion {

void checkBounds(tensor::ExtractOp read, Operation *blamed) {
  ImplicitLocOpBuilder builder(blamed->getLoc(), read);
  std::string message =
      ("'" + blamed->getName().getStringRef() + "' has an index out of range")
          .str();
  for (auto [dimension, index] : llvm::enumerate(read.getIndices())) {
    Value size = tensor::DimOp::create(builder, read.getTensor(), dimension);
    Value inRange =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, index, size);
    cf::AssertOp::create(builder, inRange, message);
  }
}

} // namespace halfulp::conversion
