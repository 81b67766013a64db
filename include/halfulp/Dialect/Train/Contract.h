// Linear layers and matrix products.

#ifndef HALFULP_DIALECT_TRAIN_CONTRACT_H
#define HALFULP_DIALECT_TRAIN_CONTRACT_H

#include "halfulp/Dialect/Train/Layer.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Contract.h.inc"

#endif // HALFULP_DIALECT_TRAIN_CONTRACT_H
