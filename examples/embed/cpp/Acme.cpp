// usage: acme-legalize FILE
//
// Prints a module with acme ops once Halfulp has made its roundings explicit.

#include "halfulp/Dialect/Train/Elementwise.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

#include "dialect-decls.inc"
#include "dialect-defs.inc"

#define GET_OP_CLASSES
#include "op-decls.inc"
#define GET_OP_CLASSES
#include "op-defs.inc"

using namespace acme;
using namespace halfulp;
using namespace mlir;

void AcmeDialect::initialize() { addOperations<DotOp, HalveOp>(); }

// A shape rule is also the op's verifier.

LogicalResult DotOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  shapes.requireEqual(shapes.shapeOf(getLhs()), shapes.shapeOf(getRhs()),
                      "sizes of the factors");
  results.emplace_back();
  return success();
}

LogicalResult HalveOp::inferShapes(ShapeContext &shapes,
                                   SmallVectorImpl<Shape> &results) {
  results.push_back(shapes.shapeOf(getInput()));
  return success();
}

// A gradient rule rounds nothing: the passes add up and round what it gives.

static void contributeProduct(GradientBuilder &builder, Value operand,
                              Value factor) {
  Type wide = withElementType(operand, builder.getWorkingType());
  builder.contribute(
      operand,
      train::MulOp::create(builder, wide, builder.getGradient(), factor));
}

LogicalResult DotOp::differentiate(GradientBuilder &builder) {
  contributeProduct(builder, getLhs(), getRhs());
  contributeProduct(builder, getRhs(), getLhs());
  return success();
}

LogicalResult HalveOp::differentiate(GradientBuilder &builder) {
  contributeProduct(builder, getInput(), builder.getScalar(0.5));
  return success();
}

int main(int argc, char **argv) {
  MLIRContext context;
  context.loadDialect<AcmeDialect, func::FuncDialect>();
  auto module = parseSourceFile<ModuleOp>(argc == 2 ? argv[1] : "-", &context);
  PassManager passes(&context);
  train::buildLegalizePrecisionPipeline(passes);
  if (!module || failed(passes.run(*module)))
    return EXIT_FAILURE;
  module->print(llvm::outs());
  return EXIT_SUCCESS;
}
