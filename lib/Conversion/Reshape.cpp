// Reshapes by collapsing and expanding as few dimensions as it can, because a
// back end fuses through every dimension that is left alone.

#include "TensorBuilder.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::conversion {
namespace {

/// How many adjacent dimensions of each shape hold the same elements.
struct Group {
  size_t from;
  size_t to;
};

} // namespace

/// The smallest group that is known to end both shapes.
static std::optional<Group> matchLastGroup(ArrayRef<Extent> from,
                                           ArrayRef<Extent> to) {
  if (from.empty() || to.empty())
    return std::nullopt;
  if (from.back().isSameAs(to.back()))
    return Group{1, 1};

  Group group{0, 0};
  int64_t fromElements = 1, toElements = 1;
  auto grow = [](ArrayRef<Extent> shape, size_t &count, int64_t &elements) {
    if (count == shape.size() || !shape.drop_back(count).back().isConstant())
      return false;
    elements *= shape.drop_back(count++).back().getConstant();
    return true;
  };
  while (!group.from || !group.to || fromElements != toElements) {
    bool growsFrom = !group.from || (group.to && fromElements < toElements);
    if (growsFrom ? !grow(from, group.from, fromElements)
                  : !grow(to, group.to, toElements))
      return std::nullopt;
  }
  return group;
}

/// Whether static sizes rule out that the two hold equally many elements.
static bool cannotMatch(ArrayRef<Extent> from, ArrayRef<Extent> to) {
  auto isNoMultiple = [](ArrayRef<Extent> fixed, ArrayRef<Extent> other) {
    auto multiplyConstants = [](ArrayRef<Extent> shape) {
      return llvm::accumulate(
          shape, int64_t{1}, [](int64_t product, Extent extent) {
            return extent.isConstant() ? product * extent.getConstant()
                                       : product;
          });
    };
    return llvm::all_of(fixed, std::mem_fn(&Extent::isConstant)) &&
           multiplyConstants(fixed) % multiplyConstants(other) != 0;
  };
  return isNoMultiple(from, to) || isNoMultiple(to, from);
}

/// Splits two shapes into groups, none of them empty. With rank 0 on one side
/// there are none. Fails if only an empty tensor can have both shapes.
static FailureOr<SmallVector<Group>> matchGroups(ArrayRef<Extent> from,
                                                 ArrayRef<Extent> to) {
  SmallVector<Group> groups;
  auto take = [&](Group group) {
    groups.push_back(group);
    from = from.drop_back(group.from);
    to = to.drop_back(group.to);
  };
  while (std::optional<Group> last = matchLastGroup(from, to))
    take(*last);
  std::reverse(groups.begin(), groups.end());

  size_t common = 0;
  while (common < std::min(from.size(), to.size()) &&
         from[common].isSameAs(to[common]))
    ++common;
  groups.insert(groups.begin(), common, Group{1, 1});

  if (cannotMatch(from.drop_front(common), to.drop_front(common)))
    return failure();
  Group middle{from.size() - common, to.size() - common};
  if (middle.from && middle.to) {
    groups.insert(groups.begin() + common, middle);
    return groups;
  }
  if (groups.empty())
    return groups;
  // What is left on one side is all 1s, which join a neighbour.
  Group &neighbour = groups[common ? common - 1 : 0];
  neighbour.from += middle.from;
  neighbour.to += middle.to;
  return groups;
}

static SmallVector<ReassociationIndices>
getReassociation(ArrayRef<Group> groups, size_t Group::*side) {
  SmallVector<ReassociationIndices> reassociation;
  int64_t first = 0;
  for (Group group : groups) {
    int64_t end = first + group.*side;
    reassociation.emplace_back(getDimensions(std::exchange(first, end), end));
  }
  return reassociation;
}

Value TensorBuilder::reshape(Value tensor, ArrayRef<Extent> shape) {
  Shape from = shapeOf(tensor);
  Type element = getElementTypeOrSelf(tensor);
  if (isSameShape(from, shape))
    return tensor;
  if (isEmpty(from) || isEmpty(shape))
    return zeros(shape, element);

  FailureOr<SmallVector<Group>> matched = matchGroups(from, shape);
  if (failed(matched))
    return zeros(shape, element);

  // Beside rank 0, upstream wants static 1s.
  ArrayRef<Group> groups = *matched;
  Shape to = from.empty() ? Shape(shape.size(), 1) : Shape(shape);
  if (to.empty())
    tensor = castTo(tensor, getTensorType(Shape(from.size(), 1), element));

  if (groups.size() < from.size())
    tensor = tensor::CollapseShapeOp::create(
        *this, tensor, getReassociation(groups, &Group::from));
  if (groups.size() < to.size()) {
    RankedTensorType type = getTensorType(to, element);
    auto reassociation = getReassociation(groups, &Group::to);
    Type collapsed =
        tensor::CollapseShapeOp::inferCollapsedType(type, reassociation);
    if (tensor.getType() != collapsed)
      tensor = tensor::CastOp::create(*this, collapsed, tensor);
    tensor = tensor::ExpandShapeOp::create(*this, type, tensor, reassociation,
                                           getMixedSizes(*this, to));
  }
  return withShape(tensor, shape);
}

Value TensorBuilder::flatten(Value tensor, size_t first, size_t end) {
  Shape shape = shapeOf(tensor);
  Extent length = product(ArrayRef(shape).slice(first, end - first));
  shape.insert(shape.erase(shape.begin() + first, shape.begin() + end), length);
  return reshape(tensor, shape);
}

} // namespace halfulp::conversion
