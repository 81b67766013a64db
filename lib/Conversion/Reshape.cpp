// Reshapes by collapsing and expanding as few dimensions as it can, because a
// back end fuses through every dimension that is left alone.

#include "TensorBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::conversion {
namespace {

/// How many adjacent dimensions of each shape hold the same elements.
struct Group {
  size_t from;
  size_t to;
};

/// Two shapes, without the groups that are known to begin and to end both.
struct Middle {
  ArrayRef<Extent> from;
  ArrayRef<Extent> to;
  /// How many dimensions before it stay as they are.
  size_t leading = 0;
  SmallVector<Group> trailing;
};

/// Which of the sizes that two shapes share may stay out of their middle.
enum class Kept { All, Static };

/// A product of sizes, taken apart.
struct Factors {
  int64_t constant = 1;
  SmallVector<Value> dynamic;
};

} // namespace

static bool isKept(Extent from, Extent to, Kept kept) {
  return from.isSameAs(to) && (kept == Kept::All || from.isConstant());
}

/// The smallest group that is known to end both shapes.
static std::optional<Group> matchLastGroup(ArrayRef<Extent> from,
                                           ArrayRef<Extent> to, Kept kept) {
  if (from.empty() || to.empty())
    return std::nullopt;
  if (isKept(from.back(), to.back(), kept))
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

static Middle findMiddle(ArrayRef<Extent> from, ArrayRef<Extent> to,
                         Kept kept) {
  SmallVector<Group> trailing;
  while (std::optional<Group> last = matchLastGroup(from, to, kept)) {
    trailing.insert(trailing.begin(), *last);
    from = from.drop_back(last->from);
    to = to.drop_back(last->to);
  }
  size_t leading = 0;
  while (leading < std::min(from.size(), to.size()) &&
         isKept(from[leading], to[leading], kept))
    ++leading;
  return {from.drop_front(leading), to.drop_front(leading), leading, trailing};
}

/// Looks through the multiplications that made the sizes of `shape`. Gives up
/// on very many, since each squaring doubles their number.
static std::optional<Factors> factorize(TensorBuilder &builder,
                                        ArrayRef<Extent> shape) {
  constexpr size_t kMostTerms = 256;
  Factors factors;
  Shape terms(shape);
  for (size_t next = 0; next < terms.size(); ++next) {
    if (next == kMostTerms)
      return std::nullopt;
    Extent term = terms[next];
    if (Value value = term.getValue()) {
      if (auto product = value.getDefiningOp<arith::MulIOp>()) {
        terms.append({Extent(product.getLhs()), Extent(product.getRhs())});
        continue;
      }
      term = builder.extentOf(value);
    }
    if (!term.isConstant())
      factors.dynamic.push_back(term.getValue());
    else if (llvm::MulOverflow(factors.constant, term.getConstant(),
                               factors.constant))
      return std::nullopt;
  }
  return factors;
}

/// Whether the two hold equally many elements, whatever their sizes are.
static bool mustMatch(TensorBuilder &builder, ArrayRef<Extent> from,
                      ArrayRef<Extent> to) {
  std::optional<Factors> before = factorize(builder, from);
  std::optional<Factors> after = factorize(builder, to);
  return before && after && before->constant == after->constant &&
         std::ranges::is_permutation(before->dynamic, after->dynamic);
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
static FailureOr<SmallVector<Group>> matchGroups(TensorBuilder &builder,
                                                 ArrayRef<Extent> from,
                                                 ArrayRef<Extent> to,
                                                 SameCount because) {
  Middle middle = findMiddle(from, to, Kept::All);
  if (cannotMatch(middle.from, middle.to))
    return failure();
  // Beside a size of 0 the middles may differ, as from 3x3x0 to 3x0.
  if (because == SameCount::ByCheck &&
      !mustMatch(builder, middle.from, middle.to))
    middle = findMiddle(from, to, Kept::Static);

  SmallVector<Group> groups(middle.leading, Group{1, 1});
  bool isGroup = !middle.from.empty() && !middle.to.empty();
  if (isGroup)
    groups.push_back({middle.from.size(), middle.to.size()});
  groups.append(middle.trailing);
  if (isGroup || groups.empty())
    return groups;
  // What is left on one side is all 1s, which join a neighbour.
  Group &neighbour = groups[middle.leading ? middle.leading - 1 : 0];
  neighbour.from += middle.from.size();
  neighbour.to += middle.to.size();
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

Value TensorBuilder::reshape(Value tensor, ArrayRef<Extent> shape,
                             SameCount because) {
  Shape from = shapeOf(tensor);
  Type element = getElementTypeOrSelf(tensor);
  if (isSameShape(from, shape))
    return tensor;
  if (isEmpty(from) || isEmpty(shape))
    return zeros(shape, element);

  FailureOr<SmallVector<Group>> matched =
      matchGroups(*this, from, shape, because);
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
