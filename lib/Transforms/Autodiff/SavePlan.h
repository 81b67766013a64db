// Decides what backward is given and what it makes again (N9).

#ifndef HALFULP_LIB_TRANSFORMS_AUTODIFF_SAVEPLAN_H
#define HALFULP_LIB_TRANSFORMS_AUTODIFF_SAVEPLAN_H

#include "halfulp/Dialect/Train/Precision.h"
#include "halfulp/Interfaces/ShapeResolver.h"

namespace halfulp::train {

/// The values to save for `backward`, in program order, each with its reason.
/// Whatever else it reads of its function can be made again from these, by the
/// ops that made it. `shapes` must have resolved the function's ops. `reasons`
/// are for the values that a recipe asks for.
llvm::MapVector<mlir::Value, std::string>
planSaves(BackwardOp backward, ShapeResolver &shapes,
          const llvm::DenseMap<mlir::Value, std::string> &reasons);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_AUTODIFF_SAVEPLAN_H
