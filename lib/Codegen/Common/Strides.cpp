#include "Strides.h"

#include "LinearIndex.h"
#include "Placement.h"
#include "Views.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;

namespace halfulp::codegen {

Strides::Product Strides::Product::operator*(const Product &other) const {
  // Sizes that overflow are refused before any kernel runs.
  Product product = {0, factors};
  llvm::MulOverflow(constant, other.constant, product.constant);
  product.factors.append(other.factors);
  llvm::sort(product.factors,
             [](Value a, Value b) { return a.getImpl() < b.getImpl(); });
  return product.constant ? product : Product{0};
}

Strides::Product Strides::toProduct(Extent extent) const {
  if (extent.isConstant())
    return {extent.getConstant()};
  if (auto multiply = extent.getValue().getDefiningOp<arith::MulIOp>())
    return toProduct(sizes.extentOf(multiply.getLhs())) *
           toProduct(sizes.extentOf(multiply.getRhs()));
  return {1, {extent.getValue()}};
}

SmallVector<Strides::Product> Strides::getLengths(Value of) const {
  return llvm::map_to_vector(sizes.shapeOf(of),
                             [&](Extent extent) { return toProduct(extent); });
}

Strides::Strides(ShapeResolver &sizes, Value tensor,
                 std::optional<unsigned> padded, int64_t multiple)
    : sizes(sizes), tensor(tensor) {
  SmallVector<Product> lengths = getLengths(tensor);
  if (padded) {
    // The tensor stands for a number that equals no size.
    Product &length = lengths[*padded];
    if (length.factors.empty())
      length.constant = llvm::alignTo(length.constant, multiple);
    else
      length = {multiple, {tensor}};
  }
  split({{1}}, lengths);
}

Strides::Axis Strides::scale(const Axis &axis, const Product &step) {
  return {axis.isEven ? axis.stride * step : axis.stride, axis.isEven};
}

void Strides::split(Axis whole, ArrayRef<Product> lengths) {
  size_t first = axes.size();
  whole.run.reset();
  for (const Product &length : llvm::reverse(lengths)) {
    axes.insert(axes.begin() + first, whole);
    whole = scale(whole, length);
  }
}

Strides::Axis Strides::merge(ArrayRef<Axis> parts, ArrayRef<Product> lengths) {
  std::optional<Axis> whole;
  Product next;
  for (auto [part, length] : llvm::reverse(llvm::zip_equal(parts, lengths))) {
    if (length == Product{1})
      continue;
    if (!whole) {
      whole = part;
    } else if (!whole->isEven || !part.isEven || part.stride != next) {
      std::optional<int64_t> run = whole->run;
      if (whole->isEven)
        run = whole->stride == Product{1} ? next.constant : 1;
      whole = {{std::gcd(whole->stride.constant, part.stride.constant)}, false};
      if (run && (part.isEven || part.run))
        whole->run = std::gcd(*run, part.stride.constant);
    }
    next = part.stride * length;
  }
  return whole.value_or(Axis());
}

bool Strides::canFollow(Operation *op) {
  if (!op || !getViewSource(op) || isPermuted(op))
    return false;
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic)
    return true;
  // Each loop goes forwards, along one dimension at most.
  llvm::SmallDenseSet<unsigned> loops;
  for (AffineExpr index : generic.getIndexingMapsArray()[0].getResults())
    for (auto [loop, step] : LinearIndex::get(index).terms)
      if (step < 0 || !loops.insert(loop).second)
        return false;
  return true;
}

void Strides::follow(Operation *view) {
  Value source = std::exchange(tensor, view->getResult(0));
  SmallVector<Axis> before = std::exchange(axes, {});
  TypeSwitch<Operation *>(view)
      .Case([&](linalg::GenericOp op) {
        axes.resize(op.getNumLoops());
        for (auto [index, axis] : llvm::zip_equal(
                 op.getIndexingMapsArray()[0].getResults(), before)) {
          LinearIndex linear = LinearIndex::get(index);
          if (linear.constant)
            start =
                std::gcd(start, scale(axis, {linear.constant}).stride.constant);
          for (auto [loop, step] : linear.terms)
            axes[loop] = isa<AffineDimExpr>(index) ? axis : scale(axis, {step});
        }
      })
      .Case([&](tensor::ExpandShapeOp op) {
        SmallVector<Product> lengths = getLengths(tensor);
        for (auto [group, axis] :
             llvm::zip_equal(op.getReassociationIndices(), before))
          split(axis, ArrayRef(lengths).slice(group.front(), group.size()));
        axes.resize(lengths.size());
      })
      .Case([&](tensor::CollapseShapeOp op) {
        SmallVector<Product> lengths = getLengths(source);
        for (const ReassociationIndices &group : op.getReassociationIndices())
          axes.push_back(
              merge(ArrayRef(before).slice(group.front(), group.size()),
                    ArrayRef(lengths).slice(group.front(), group.size())));
      })
      .Case([&](tensor::ExtractSliceOp op) {
        for (auto [dimension, axis, offset, step] : llvm::enumerate(
                 before, sizes.mix(op.getStaticOffsets(), op.getOffsets()),
                 sizes.mix(op.getStaticStrides(), op.getStrides()))) {
          start =
              std::gcd(start, scale(axis, toProduct(offset)).stride.constant);
          if (!op.getDroppedDims()[dimension])
            axes.push_back(scale(axis, toProduct(step)));
        }
      })
      .Case([&](tensor::CastOp) { axes = before; });
}

bool Strides::hasLines(unsigned lines, int64_t multiple, bool digits) const {
  auto type = cast<RankedTensorType>(tensor.getType());
  unsigned last = type.getRank() - 1;
  auto fits = [&](unsigned dimension) {
    const Axis &axis = axes[dimension];
    if (type.getDimSize(dimension) == 1)
      return true;
    bool hasDigits = digits && axis.run;
    if (dimension == lines)
      return hasDigits ? *axis.run % multiple == 0
                       : axis.isEven && axis.stride == Product{1};
    return axis.stride.constant % multiple == 0 &&
           (axis.isEven || hasDigits || dimension + 1 < last);
  };
  return start % multiple == 0 && llvm::all_of(llvm::seq(last + 1), fits);
}

} // namespace halfulp::codegen
