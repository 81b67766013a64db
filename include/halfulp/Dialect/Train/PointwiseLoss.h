// Losses that compare two tensors element by element.

#ifndef HALFULP_DIALECT_TRAIN_POINTWISELOSS_H
#define HALFULP_DIALECT_TRAIN_POINTWISELOSS_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/PointwiseLoss.h.inc"

#endif // HALFULP_DIALECT_TRAIN_POINTWISELOSS_H
