// Attention.

#ifndef HALFULP_DIALECT_TRAIN_ATTENTION_H
#define HALFULP_DIALECT_TRAIN_ATTENTION_H

#include "halfulp/Dialect/Train/Mask.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Attention.h.inc"

#endif // HALFULP_DIALECT_TRAIN_ATTENTION_H
