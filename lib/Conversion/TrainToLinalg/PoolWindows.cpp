#include "PoolWindows.h"

#include "../FewTerms.h"

using namespace mlir;

namespace halfulp::conversion {

using ordered::Combiner;

/// The coordinates of `number` among `sizes`. The first may be out of range.
static SmallVector<Size> delinearize(Size number, ArrayRef<Size> sizes) {
  SmallVector<Size> coordinates(sizes.size(), number);
  for (size_t axis = sizes.size() - 1; axis > 0; --axis) {
    Size quotient = coordinates[0] / sizes[axis];
    coordinates[axis] = coordinates[0] - quotient * sizes[axis];
    coordinates[0] = quotient;
  }
  return coordinates;
}

static void append(Neighbour &neighbour, const Candidate &candidate) {
  neighbour.coordinates.push_back(candidate.coordinate.scalar());
  if (candidate.exists)
    neighbour.exists = neighbour.exists ? *neighbour.exists & *candidate.exists
                                        : *candidate.exists;
}

Size PoolWindows::multiply(Size (PoolAxis::*count)() const) const {
  Size product(builder, 1);
  for (const PoolAxis &axis : axes)
    product = product * (axis.*count)();
  return product;
}

SmallVector<Size> PoolWindows::getPooled(ArrayRef<Scalar> coordinates) const {
  return llvm::map_to_vector(
      coordinates.take_back(axes.size()), [&](Scalar coordinate) {
        return Size(builder, Extent(coordinate.getValue()));
      });
}

/// A window counts through its own taps, so a short one ends in absent ones.
Neighbour PoolWindows::findTap(ArrayRef<Scalar> window, Extent number) const {
  SmallVector<Size> pooled = getPooled(window), counts;
  for (auto [axis, at] : llvm::zip_equal(axes, pooled))
    counts.push_back(axis.countTaps(at));
  SmallVector<Size> taps = delinearize(Size(builder, number), counts);

  Neighbour tap{llvm::to_vector(window.take_front(getFirstPooled())), {}};
  if (!llvm::all_of(axes, std::mem_fn(&PoolAxis::hasEqualWindows))) {
    tap.exists = taps[0].scalar() < counts[0].scalar();
    taps[0] = taps[0].with(tap.choose(taps[0].scalar(), 0));
  }
  for (auto [axis, at, own] : llvm::zip_equal(axes, pooled, taps))
    append(tap, axis.findTap(at, own));
  return tap;
}

Neighbour PoolWindows::findWindow(ArrayRef<Scalar> position,
                                  Extent number) const {
  SmallVector<Size> counts =
      llvm::map_to_vector(axes, std::mem_fn(&PoolAxis::getMostWindows));
  Neighbour window{llvm::to_vector(position.take_front(getFirstPooled())), {}};
  for (auto [axis, at, slot] :
       llvm::zip_equal(axes, getPooled(position),
                       delinearize(Size(builder, number), counts)))
    append(window, axis.findWindow(at, slot));
  return window;
}

bool PoolWindows::hasFewTaps() const {
  return isFew(multiply(&PoolAxis::getMostTaps));
}

SmallVector<Neighbour> PoolWindows::listTaps(Point &point) const {
  SmallVector<Scalar> window = point.coordinates();
  Extent count = multiply(&PoolAxis::getMostTaps);
  return llvm::map_to_vector(
      llvm::seq(count.getConstant()),
      [&](int64_t number) { return findTap(window, number); });
}

Value PoolWindows::reduce(Combiner combiner, Type working, Term term) const {
  if (hasFewTaps())
    return builder.generate(output, working, [&](Point &at) {
      SmallVector<Scalar> window = at.coordinates(), terms;
      for (const Neighbour &tap : listTaps(at))
        terms.push_back(term(at, window, tap));
      return combineLanes(combiner, terms);
    });

  Shape shape = output;
  shape.push_back(multiply(&PoolAxis::getMostTaps));
  Value terms = builder.generate(shape, working, [&](Point &at) {
    SmallVector<Scalar> window = at.coordinates();
    Extent number(window.pop_back_val().getValue());
    return term(at, window, findTap(window, number));
  });
  return builder.reduce(combiner, terms, output.size());
}

Value PoolWindows::sum(Value x, Type working) const {
  if (isGlobal()) {
    Value totals =
        builder.reduce(Combiner::Add, builder.convert(x, working),
                       getDimensions(getFirstPooled(), input.size()));
    return builder.reshape(totals, output);
  }
  return reduce(Combiner::Add, working,
                [&](Point &, ArrayRef<Scalar>, const Neighbour &tap) {
                  Scalar element = builder.extract(x, tap.coordinates);
                  return tap.choose(element.to(working), 0);
                });
}

Value PoolWindows::gather(Type working, Term term) const {
  Extent count = multiply(&PoolAxis::getMostWindows);
  auto getTerm = [&](Point &at, ArrayRef<Scalar> position, Extent number) {
    Neighbour window = findWindow(position, number);
    return window.choose(term(at, position, window), 0);
  };
  if (isFew(count))
    return builder.generate(input, working, [&](Point &at) {
      SmallVector<Scalar> position = at.coordinates();
      Scalar total = at.constant(0);
      for (int64_t number : llvm::seq(count.getConstant()))
        total = total + getTerm(at, position, number);
      return total;
    });

  Shape shape = input;
  shape.insert(shape.begin(), count);
  Value terms = builder.generate(shape, working, [&](Point &at) {
    return getTerm(at, at.coordinates(1), Extent(at.coordinate(0).getValue()));
  });
  // A multiply-add by 1 is an addition, and one segment is one sequence.
  constexpr int64_t kUnbroken = std::numeric_limits<int32_t>::max();
  Value ones = builder.fill(shape, builder.getFloatAttr(working, 1));
  return builder.dot(terms, ones, working, kUnbroken);
}

Scalar PoolWindows::countInside(Point &point, bool padded) const {
  Size count(builder, 1);
  for (auto [axis, at] : llvm::zip_equal(axes, getPooled(point.coordinates())))
    count = count * axis.countInside(at, padded);
  return count.scalar();
}

Scalar PoolWindows::getPosition(ArrayRef<Scalar> coordinates) const {
  return linearize(builder, coordinates.take_back(axes.size()),
                   ArrayRef(input).take_back(axes.size()));
}

} // namespace halfulp::conversion
