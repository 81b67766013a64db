#include "Products.h"

#include "Ptx.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace halfulp::nvvm::hopper {

static constexpr int64_t kLhsRegisters = 4;

namespace {
/// Says where a factor lies, as "Matrix Descriptor Format" in the PTX manual
/// has it. The tile's columns are the terms.
class Descriptor {
public:
  Descriptor(Device &device, const SharedTile &tile)
      : device(device), tile(tile) {
    KernelBuilder &builder = device.builder;
    constexpr int64_t kAddressMask = 0x3FFFF;
    Integer address =
        device.toInteger(getSharedAddress(builder, tile.getAddress(0, 0)));
    start = device.toWord((address & kAddressMask) / kVectorBytes);
  }

  Value at(int64_t term) const {
    KernelBuilder &builder = device.builder;
    int64_t span = tile.getSlabLength() * getByteWidth(tile.getElementType());
    // From slab to slab, which only an instruction that crosses the lines'
    // terms needs, and from eight lines to the next.
    int64_t leading =
        tile.isColumnMajor() ? tile.getLines() * span / kVectorBytes : 1;
    int64_t stride = kBankChunks * span / kVectorBytes;
    uint64_t swizzle = span == 128 ? 1 : span == 64 ? 2 : 3;
    Value low = arith::AddIOp::create(
        builder, start,
        device.toWord(leading << 16 |
                      tile.getDistance(0, term) / kVectorBytes));
    return builder.get(device.toInteger(low) |
                       static_cast<int64_t>(swizzle << 62 | stride << 32));
  }

private:
  Device &device;
  const SharedTile &tile;
  Value start;
};
} // namespace

/// Appends a thread's sums, in the order of the instruction's registers.
static void listSums(WarpTile &sums, SmallVectorImpl<Value *> &registers) {
  for (int64_t pair = 0; pair < sums.getOwnColumns(); pair += WarpTile::kPair)
    for (int64_t row : {0, 1})
      registers.append({&sums[row][pair], &sums[row][pair + 1]});
}

void Products::add(WarpTile &sums, const SharedTile &lhs, const SharedTile &rhs,
                   bool continues) {
  products.push_back({sums, lhs, {}, rhs.transpose(), continues});
}

void Products::add(WarpTile &sums, const WarpTile &lhs, const SharedTile &rhs) {
  KernelBuilder &builder = device.builder;
  Values registers;
  for (int64_t term = 0; term < rhs.getRows(); term += kTileUnit)
    for (Value pair : lhs.asLhs(term))
      registers.push_back(
          builder.createOrFold<LLVM::BitcastOp>(builder.getI32Type(), pair));
  products.push_back({sums, std::nullopt, registers, rhs.transpose(), true});
}

void Products::start() {
  // LLVM must not move what computes the registers past the fence. ptxas would
  // then wait after each instruction.
  SmallVector<Value *> registers;
  for (Product &product : products) {
    if (product.continues)
      listSums(product.sums, registers);
    llvm::append_range(registers, llvm::make_pointer_range(product.registers));
  }
  emitPtx(device.builder, "wgmma.fence.sync.aligned;", {}, registers);
  for (Product &product : products)
    issue(product);
  NVVM::WgmmaGroupSyncAlignedOp::create(device.builder);
}

void Products::issue(Product &product) {
  KernelBuilder &builder = device.builder;
  const SharedTile &rhs = product.rhs;
  Type element = rhs.getElementType();
  int64_t unit = getUnitTerms(element);
  SmallVector<Value *> sums;
  listSums(product.sums, sums);
  int64_t count = std::ssize(sums);

  std::string head = llvm::formatv(
      "wgmma.mma_async.sync.aligned.m64n{0}k{1}.f32.{2}.{3} {4}, {5}, ${6}",
      rhs.getRows(), unit,
      getPtxName(product.lhs ? product.lhs->getElementType() : element),
      getPtxName(element), listOperands(0, count),
      product.lhs ? "$" + std::to_string(count + 1)
                  : listOperands(count + 1, kLhsRegisters),
      count);
  // Neither factor is negated. Only 16-bit ones in shared memory can be
  // transposed.
  std::string tail = ", 1, 1";
  if (unit == kTileUnit && product.lhs)
    tail += product.lhs->isColumnMajor() ? ", 1" : ", 0";
  if (unit == kTileUnit)
    tail += rhs.isColumnMajor() ? ", 1" : ", 0";

  Descriptor right(device, rhs);
  std::optional<Descriptor> left;
  if (product.lhs)
    left.emplace(device, *product.lhs);
  for (int64_t term = 0; term < rhs.getColumns(); term += unit) {
    Values inputs = {right.at(term)};
    if (left)
      inputs.push_back(left->at(term));
    else
      llvm::append_range(
          inputs, ArrayRef(product.registers)
                      .slice(term / unit * kLhsRegisters, kLhsRegisters));
    if (term || product.continues) {
      emitPtx(builder, Twine(head) + ", 1" + tail + ";", inputs, sums);
      continue;
    }
    Values first = emitPtx(builder, Twine(head) + ", 0" + tail + ";", inputs,
                           {}, SmallVector<Type>(count, builder.getF32Type()));
    for (auto [sum, value] : llvm::zip_equal(sums, first))
      *sum = value;
  }
}

void awaitProducts(Device &device, int64_t recent, ArrayRef<WarpTile *> sums) {
  SmallVector<Value *> registers;
  for (WarpTile *tile : sums)
    listSums(*tile, registers);
  emitPtx(device.builder,
          "wgmma.wait_group.sync.aligned " + Twine(recent) + ";", {},
          registers);
}

} // namespace halfulp::nvvm::hopper
