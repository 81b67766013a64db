#include "halfulp/Dialect/Train/Mask.h"

#include "halfulp/Dialect/Train/Mask.cpp.inc"
