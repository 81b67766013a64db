// What recipes ask of linear layers.

#ifndef HALFULP_DIALECT_TRAIN_LAYER_H
#define HALFULP_DIALECT_TRAIN_LAYER_H

#include "halfulp/Dialect/Train/Dialect.h"

namespace halfulp::train::detail {
llvm::LogicalResult verifyLayer(mlir::Operation *op);
} // namespace halfulp::train::detail

#include "halfulp/Dialect/Train/Layer.h.inc"

#endif // HALFULP_DIALECT_TRAIN_LAYER_H
