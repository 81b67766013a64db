#include "CopyKernel.h"

#include "EntryPoint.h"
#include "ThreadCode.h"
#include "halfulp/Runtime/CopyKernel.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace halfulp::nvvm {

namespace copy = abi::copy;

namespace {

/// Where a block's tile starts, and the bytes between its columns and its rows.
struct Matrix {
  Value start;
  Integer strides[2];
};

/// One of a thread's units.
struct Unit {
  Value address;
  /// Its place in shared memory, in units.
  Integer slot;
  /// Whether it is inside the matrix. If not, `address` is that of another.
  Value inside;
};

class CopyEmitter : ThreadCode {
public:
  CopyEmitter(LLVM::LLVMFuncOp function, LLVM::GlobalOp tile)
      : ThreadCode(function.getLoc(), function.front()), function(function),
        shared(LLVM::AddressOfOp::create(builder, tile)),
        thread(toInteger(
            NVVM::ThreadIdXOp::create(builder, builder.getI32Type()))) {}

  void run() {
    bits[0] = getInteger(offsetof(copy::Parameters, columnBits));
    bits[1] = Integer(llvm::Log2_64(copy::kTileUnits)) - bits[0];
    findTile();
    SmallVector<Unit> reads = findUnits(
        source,
        builder.less(0, getInteger(offsetof(copy::Parameters, readsColumns))));
    SmallVector<Unit> writes = findUnits(destination, /*downColumns=*/Value());
    // A test of a bit, since LLVM would make a jump table of equalities.
    Integer unitBytes = getInteger(offsetof(copy::Parameters, unitBytes));
    for (int64_t bytes = 1; bytes <= copy::kMaxUnitBytes; bytes *= 2)
      builder.when(builder.less(0, unitBytes & bytes),
                   [&] { moveTile(reads, writes, bytes); });
    LLVM::ReturnOp::create(builder, ValueRange());
  }

private:
  Value getParameter(size_t offset) {
    return function.getArgument(offset / sizeof(int64_t));
  }
  Integer getInteger(size_t offset) { return {builder, getParameter(offset)}; }
  Integer getMember(int axis, size_t offset) {
    return getInteger(offsetof(copy::Parameters, axes) +
                      axis * sizeof(copy::Axis) + offset);
  }

  /// Splits the block's number over the axes, in 32 bits, where division is
  /// several times as fast.
  void findTile() {
    Value rest = NVVM::BlockIdXOp::create(builder, builder.getI32Type());
    source.start = getParameter(offsetof(copy::Parameters, source));
    destination.start = getParameter(offsetof(copy::Parameters, destination));
    for (int axis = 0; axis < copy::kAxes; ++axis) {
      Value blocks = toWord(getMember(axis, offsetof(copy::Axis, blocks)));
      Value quotient = arith::DivUIOp::create(builder, rest, blocks);
      Integer first = toInteger(arith::SubIOp::create(
          builder, rest, arith::MulIOp::create(builder, quotient, blocks)));
      rest = quotient;
      Integer from = getMember(axis, offsetof(copy::Axis, sourceStride));
      Integer to = getMember(axis, offsetof(copy::Axis, destinationStride));
      if (axis < 2) {
        first = first << bits[axis];
        left[axis] = getMember(axis, offsetof(copy::Axis, size)) - first;
        source.strides[axis] = from;
        destination.strides[axis] = to;
      }
      source.start = advance(source.start, first * from);
      destination.start = advance(destination.start, first * to);
    }
  }

  Value advance(Value pointer, Integer bytes) {
    return builder.advance(pointer, builder.getI8Type(), bytes);
  }

  /// The column and the row of the `index`-th unit, counted along `axis` first.
  std::array<Integer, 2> locate(Integer index, int axis) {
    std::array<Integer, 2> place;
    place[1 - axis] = index >> bits[axis];
    place[axis] = index - (place[1 - axis] << bits[axis]);
    return place;
  }

  /// Consecutive threads go along the rows, unless `downColumns` holds.
  SmallVector<Unit> findUnits(const Matrix &matrix, Value downColumns) {
    SmallVector<Unit> units;
    for (int64_t first = 0; first < copy::kTileUnits; first += copy::kThreads) {
      std::array<Integer, 2> place = locate(first + thread, 0);
      if (downColumns)
        for (auto [along, down] :
             llvm::zip_equal(place, locate(first + thread, 1)))
          along = {builder, builder.select(downColumns, builder.get(down),
                                           builder.get(along))};
      Value inside = builder.both(builder.less(place[0], left[0]),
                                  builder.less(place[1], left[1]));
      Value address = advance(matrix.start, place[0] * matrix.strides[0] +
                                                place[1] * matrix.strides[1]);
      Integer slot = (place[1] << bits[0]) + place[0];
      units.push_back(
          {LLVM::SelectOp::create(builder, inside, address, matrix.start),
           slot + slot / copy::kPaddingInterval, inside});
    }
    return units;
  }

  void moveTile(ArrayRef<Unit> reads, ArrayRef<Unit> writes, int64_t bytes) {
    Type type = codegen::getLanesType(
        builder.getIntegerType(8 * std::min<int64_t>(bytes, 4)),
        llvm::divideCeil(bytes, 4));
    // No branch stands between the loads, so all are in flight at once.
    SmallVector<Value> values;
    for (const Unit &unit : reads)
      values.push_back(
          LLVM::LoadOp::create(builder, type, unit.address, bytes));
    for (auto [unit, value] : llvm::zip_equal(reads, values))
      LLVM::StoreOp::create(builder, value, advance(shared, unit.slot * bytes),
                            bytes);
    synchronize();
    for (const Unit &unit : writes)
      builder.when(unit.inside, [&] {
        Value value = LLVM::LoadOp::create(
            builder, type, advance(shared, unit.slot * bytes), bytes);
        LLVM::StoreOp::create(builder, value, unit.address, bytes);
      });
  }

  LLVM::LLVMFuncOp function;
  Value shared;
  Integer thread;
  /// For the columns and the rows: the base-2 logarithm of how many a tile has,
  /// and how many there are from this tile to the matrix's end.
  Integer bits[2], left[2];
  Matrix source, destination;
};

} // namespace

void emitCopyKernel(gpu::GPUModuleOp module) {
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
  auto tile = LLVM::GlobalOp::create(
      builder, LLVM::LLVMArrayType::get(builder.getI8Type(), 0),
      /*isConstant=*/false, LLVM::Linkage::External, "copy_tile", Attribute(),
      copy::kMaxUnitBytes, kSharedSpace);

  SmallVector<Type> types(copy::kParameterCount, builder.getI64Type());
  for (size_t offset : {offsetof(copy::Parameters, source),
                        offsetof(copy::Parameters, destination)})
    types[offset / sizeof(int64_t)] = builder.getType<LLVM::LLVMPointerType>();
  auto function = createEntryPoint(builder, module.getLoc(), copy::kName, types,
                                   copy::kThreads);
  CopyEmitter(function, tile).run();
}

} // namespace halfulp::nvvm
