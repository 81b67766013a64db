// Losses of a score for each class.

#ifndef HALFULP_DIALECT_TRAIN_CLASSLOSS_H
#define HALFULP_DIALECT_TRAIN_CLASSLOSS_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/ClassLoss.h.inc"

#endif // HALFULP_DIALECT_TRAIN_CLASSLOSS_H
