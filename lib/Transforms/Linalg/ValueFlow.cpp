#include "ValueFlow.h"

#include "Revisits.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::train {

static void carry(ValueFlow &flows, OpOperand &use, Value to) {
  flows.add({use.get(), to, &use, /*carries=*/true});
}

static void tie(ValueFlow &flows, OpOperand &use, Value to) {
  flows.add({use.get(), to, &use, /*carries=*/false});
}

static void addLinalg(ValueFlow &flows, linalg::LinalgOp op) {
  // The inputs of a reduction are terms and factors, never the running result.
  for (OpOperand *input : op.getDpsInputOperands())
    (op.getNumReductionLoops() ? tie : carry)(
        flows, *input, op.getMatchingBlockArgument(input));
  for (OpOperand &init : op.getDpsInitsMutable()) {
    Value running = op.getMatchingBlockArgument(&init);
    Value result = op->getNumResults() ? op.getTiedOpResult(&init) : init.get();
    OpOperand &next = *op.getMatchingYieldValue(&init);
    carry(flows, init, running);
    tie(flows, init, result);
    carry(flows, next, result);
    (revisitsElements(op, init) ? carry : tie)(flows, next, running);
  }
}

static void addForall(ValueFlow &flows, scf::ForallOp op) {
  for (auto [init, shared, result] : llvm::zip_equal(
           op.getOutputsMutable(), op.getRegionIterArgs(), op.getResults())) {
    carry(flows, init, shared);
    carry(flows, init, result);
    for (Operation *insert : op.getCombiningOps(shared))
      for (OpOperand &use : insert->getOpOperands())
        carry(flows, use, result);
  }
}

static void addParallel(ValueFlow &flows, scf::ParallelOp op) {
  Operation *reduce = op.getBody()->getTerminator();
  for (auto [init, term, combiner, result] :
       llvm::zip_equal(op.getInitValsMutable(), reduce->getOpOperands(),
                       reduce->getRegions(), op.getResults())) {
    for (OpOperand *use :
         {&init, &combiner.front().getTerminator()->getOpOperand(0)}) {
      carry(flows, *use, combiner.getArgument(0));
      tie(flows, *use, combiner.getArgument(1));
      carry(flows, *use, result);
    }
    tie(flows, term, combiner.getArgument(1));
  }
}

static void addRegionBranch(ValueFlow &flows, RegionBranchOpInterface op) {
  RegionBranchSuccessorMapping mapping;
  op.getSuccessorOperandInputMapping(mapping);
  // The mapping's own order is that of addresses.
  auto addOperands = [&](Operation *from) {
    for (OpOperand &use : from->getOpOperands())
      for (Value input : mapping.lookup(&use))
        carry(flows, use, input);
  };
  addOperands(op);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (block.mightHaveTerminator())
        addOperands(block.getTerminator());
}

static void addBranch(ValueFlow &flows, BranchOpInterface op) {
  for (OpOperand &use : op->getOpOperands())
    if (auto argument = op.getSuccessorBlockArgument(use.getOperandNumber()))
      carry(flows, use, *argument);
}

static void addCall(ValueFlow &flows, func::CallOp op,
                    SymbolTableCollection &symbols) {
  auto callee =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(op, op.getCalleeAttr());
  if (callee.isExternal())
    return;
  for (auto [use, argument] :
       llvm::zip_equal(op->getOpOperands(), callee.getArguments()))
    carry(flows, use, argument);
  for (func::ReturnOp end : callee.getOps<func::ReturnOp>())
    for (auto [use, result] :
         llvm::zip_equal(end->getOpOperands(), op.getResults()))
      carry(flows, use, result);
}

/// An op that moves, converts, chooses, scales or adds its operands' elements.
static void addLinear(ValueFlow &flows, Operation *op) {
  SmallVector<Value> memrefs =
      llvm::filter_to_vector(op->getOperands(), [](Value operand) {
        return isa<BaseMemRefType>(operand.getType());
      });
  bool writes = !memrefs.empty() && (hasEffect<MemoryEffects::Write>(op) ||
                                     isa<ViewLikeOpInterface>(op));
  for (OpOperand &use : op->getOpOperands()) {
    for (Value result : op->getResults()) {
      carry(flows, use, result);
      // What is written to a view is written to its source.
      if (writes && use.get() == memrefs.back())
        flows.add({result, use.get(), &use, /*carries=*/true});
    }
    if (writes && use.get() != memrefs.back())
      carry(flows, use, memrefs.back());
  }
  for (Region &region : op->getRegions())
    for (auto [use, result] : llvm::zip(
             region.front().getTerminator()->getOpOperands(), op->getResults()))
      carry(flows, use, result);
}

static bool isLinear(Operation *op) {
  if (isa<tensor::BitcastOp, vector::BitCastOp>(op))
    return false;
  return isAddition(op) ||
         isa<affine::AffineReadOpInterface, affine::AffineWriteOpInterface,
             arith::ExtFOp, arith::MaximumFOp, arith::MaxNumFOp,
             arith::MinimumFOp, arith::MinNumFOp, arith::MulFOp, arith::NegFOp,
             arith::SelectOp, arith::TruncFOp, linalg::PackOp,
             linalg::UnPackOp>(op) ||
         isa_and_present<memref::MemRefDialect, tensor::TensorDialect,
                         vector::VectorDialect>(op->getDialect());
}

ValueFlow::ValueFlow(Operation *root) {
  SymbolTableCollection symbols;
  root->walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case([&](linalg::LinalgOp linalg) { addLinalg(*this, linalg); })
        .Case([&](scf::ForallOp forall) { addForall(*this, forall); })
        .Case([&](scf::ParallelOp parallel) { addParallel(*this, parallel); })
        .Case([&](affine::AffineParallelOp parallel) {
          for (auto [term, result] : llvm::zip_equal(
                   parallel.getBody()->getTerminator()->getOpOperands(),
                   parallel.getResults()))
            tie(*this, term, result);
        })
        .Case([&](RegionBranchOpInterface branch) {
          addRegionBranch(*this, branch);
        })
        .Case([&](BranchOpInterface branch) { addBranch(*this, branch); })
        .Case([&](func::CallOp call) { addCall(*this, call, symbols); })
        .Case([&](arith::DivFOp quotient) {
          carry(*this, quotient.getLhsMutable(), quotient);
        })
        .Case<vector::ContractionOp, vector::MultiDimReductionOp,
              vector::OuterProductOp, vector::ReductionOp>([&](auto reduction) {
          if (reduction.getAcc())
            carry(*this, op->getOpOperands().back(), op->getResult(0));
        })
        .Default([&](Operation *) {
          if (isLinear(op))
            addLinear(*this, op);
        });
  });
}

void ValueFlow::add(const Flow &flow) {
  if (!holdsFloats(flow.from) || !holdsFloats(flow.to))
    return;
  leaving[flow.from].push_back(flow);
  entering[flow.to].push_back(flow);
}

ArrayRef<Flow> ValueFlow::from(Value value) const {
  auto found = leaving.find(value);
  return found == leaving.end() ? ArrayRef<Flow>() : found->second;
}

ArrayRef<Flow> ValueFlow::into(Value value) const {
  auto found = entering.find(value);
  return found == entering.end() ? ArrayRef<Flow>() : found->second;
}

bool holdsFloats(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

bool isAddition(Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<arith::AddFOp, arith::SubFOp, math::FmaOp, vector::FMAOp>(
          [](auto) { return true; })
      .Case<vector::ContractionOp, vector::MultiDimReductionOp,
            vector::OuterProductOp, vector::ReductionOp, vector::ScanOp>(
          [](auto reduction) {
            return reduction.getKind() == vector::CombiningKind::ADD;
          })
      .Case([](memref::AtomicRMWOp update) {
        return update.getKind() == arith::AtomicRMWKind::addf;
      })
      .Default(false);
}

} // namespace halfulp::train
