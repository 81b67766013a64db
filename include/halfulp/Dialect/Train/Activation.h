// Activations that are made of several operations.

#ifndef HALFULP_DIALECT_TRAIN_ACTIVATION_H
#define HALFULP_DIALECT_TRAIN_ACTIVATION_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Activation.h.inc"

#endif // HALFULP_DIALECT_TRAIN_ACTIVATION_H
