// Losses.

#ifndef HALFULP_DIALECT_TRAIN_LOSS_H
#define HALFULP_DIALECT_TRAIN_LOSS_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Loss.h.inc"

#endif // HALFULP_DIALECT_TRAIN_LOSS_H
