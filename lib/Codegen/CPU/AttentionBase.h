// What attention's forward and backward kernels share.

#ifndef HALFULP_LIB_CODEGEN_CPU_ATTENTIONBASE_H
#define HALFULP_LIB_CODEGEN_CPU_ATTENTIONBASE_H

#include "RegisterTile.h"
#include "halfulp/Support/Target.h"

namespace halfulp::cpu {

/// Attention works on a block of queries and a block of keys at a time, so its
/// memory grows with the sequence and not with its square.
class AttentionBase {
public:
  Integer items;
  Scratch scratch;

protected:
  static constexpr int64_t kQueryBlock = 64;

  /// Room in scratch memory for a matrix, padded to whole tiles.
  struct Reserved {
    Integer offset, stride;
  };

  template <typename Op>
  AttentionBase(KernelScope &scope, const Machine &machine, Op op)
      : scope(scope), builder(scope.getBuilder()),
        type(mlir::getElementTypeOrSelf(op.getInit().front())),
        tile(machine, type, 2), width(tile.width), query(op.getQuery()),
        key(op.getKey()), value(op.getValue()), bias(op.getBias()),
        seed(op.getSeed()), stream(op.getStream()),
        probability(op.getDropout().convertToDouble()),
        scale(op.getScale().convertToDouble()), causal(op.getCausal()) {
    readSizes();
  }

  Reserved reserve(Integer rows, Integer columns);
  Matrix get(const Task &task, Reserved reserved) const;
  Packer getPacker(const Task &task) const;

  enum class Chain { Start, Continue };
  /// Multiplies `depth` terms into the first rows and columns of `sums`.
  void multiply(const RegisterTile::Left &left, const Matrix &right,
                const Matrix &sums, Integer rows, Integer columns,
                Integer depth, Chain chain) const;

  struct Scores {
    /// −∞ where hidden.
    mlir::Value lanes;
    /// Which lanes are not hidden, or null for all.
    mlir::Value visible;
    /// The factors of dropout, or null.
    mlir::Value keep;
  };
  /// The scores of one query and the keys from `column` of `keyBlock`, given
  /// their `products`. Keys past the block's end are hidden.
  Scores getScores(const Position &head, Integer queryIndex, Range keyBlock,
                   Integer column, mlir::Value products) const;

  /// Whether the tile of `rows` and `keyBlock` may change a sum, or null if it
  /// always may. One that is wholly hidden adds zero times its factors, so it
  /// counts only if `spoils` finds an infinity or a NaN among those.
  mlir::Value counts(const Position &head, Range rows, Range keyBlock,
                     llvm::function_ref<mlir::Value()> spoils) const;
  mlir::Value hasNonFinite(const Matrix &matrix, Integer rows,
                           Integer columns) const;

  mlir::Value constant(double number) const;
  /// `lanes · factor`, unless `factor` is null.
  mlir::Value times(mlir::Value lanes, mlir::Value factor) const;
  /// `exp(lanes − offset)`.
  mlir::Value expOfDifference(mlir::Value lanes, mlir::Value offset) const;
  /// Rounds to the type of the factors, and widens again.
  mlir::Value round(mlir::Value lanes) const;
  /// Turns −0 into +0 (N10).
  mlir::Value plusZero(mlir::Value lanes) const;

  KernelScope &scope;
  KernelBuilder &builder;
  mlir::Type type;
  RegisterTile tile;
  int64_t width;
  mlir::Value query, key, value, bias, seed;
  uint32_t stream;
  double probability, scale;
  bool causal;
  /// The batch size and the number of heads.
  llvm::SmallVector<Integer> heads;
  Integer queries, keys, depth, valueDepth;

private:
  void readSizes();
  /// `getScores` without dropout.
  Scores getMasked(const Position &head, Integer queryIndex, Range keyBlock,
                   Integer column, mlir::Value products) const;
  /// Whether `holds` in any lane of a vector of a row.
  mlir::Value
  holdsAnywhere(Range rows, Integer columns,
                llvm::function_ref<mlir::Value(Integer, Integer)> holds) const;

  Integer stagingOffset;
};

} // namespace halfulp::cpu

#endif // HALFULP_LIB_CODEGEN_CPU_ATTENTIONBASE_H
