// Ops that read or write elements at positions that are data.

#ifndef HALFULP_DIALECT_TRAIN_INDEX_H
#define HALFULP_DIALECT_TRAIN_INDEX_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Index.h.inc"

#endif // HALFULP_DIALECT_TRAIN_INDEX_H
