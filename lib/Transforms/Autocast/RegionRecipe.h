// Hands an autocast region's recipe to the layers in it.

#ifndef HALFULP_LIB_TRANSFORMS_AUTOCAST_REGIONRECIPE_H
#define HALFULP_LIB_TRANSFORMS_AUTOCAST_REGIONRECIPE_H

#include "halfulp/Dialect/Train/Layer.h"

namespace halfulp::train {

/// Does nothing if `layer` has a recipe of its own, or if its second factor is
/// computed, as attention's keys are.
llvm::LogicalResult giveRecipe(LayerOpInterface layer, RecipeAttr recipe);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_AUTOCAST_REGIONRECIPE_H
