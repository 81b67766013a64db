// Ops that give positions by the order of elements.

#ifndef HALFULP_DIALECT_TRAIN_SORT_H
#define HALFULP_DIALECT_TRAIN_SORT_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Sort.h.inc"

#endif // HALFULP_DIALECT_TRAIN_SORT_H
