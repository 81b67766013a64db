// Max and average pools.

#ifndef HALFULP_DIALECT_TRAIN_POOL_H
#define HALFULP_DIALECT_TRAIN_POOL_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Pool.h.inc"

#endif // HALFULP_DIALECT_TRAIN_POOL_H
