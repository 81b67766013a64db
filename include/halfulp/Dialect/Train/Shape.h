// Ops that make tensors, or move their elements.

#ifndef HALFULP_DIALECT_TRAIN_SHAPE_H
#define HALFULP_DIALECT_TRAIN_SHAPE_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Shape.h.inc"

#endif // HALFULP_DIALECT_TRAIN_SHAPE_H
