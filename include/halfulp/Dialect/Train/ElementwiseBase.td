#ifndef HALFULP_DIALECT_TRAIN_ELEMENTWISEBASE_TD
#define HALFULP_DIALECT_TRAIN_ELEMENTWISEBASE_TD

include "halfulp/Dialect/Train/Attributes.td"

// Operands broadcast as in NumPy, but only a missing dimension or a static 1
// does: dynamic sizes must be equal.
class Train_ElementwiseOp<string mnemonic, list<Trait> traits = []>
    : Train_TensorOp<mnemonic, traits # [CheapToRecompute, TypeRuleOpInterface]> {
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::inferShapes(
        ShapeContext &shapes, ::llvm::SmallVectorImpl<Shape> &results) {
      return detail::inferElementwiseShape(*this, shapes, results);
    }
  }];
}

class Train_UnaryOp<string mnemonic, Type resultType = Train_FloatTensor,
                    list<Trait> traits = [Train_Differentiable]>
    : Train_ElementwiseOp<mnemonic, traits> {
  let arguments = (ins Train_Tensor:$input);
  let results = (outs resultType:$result);
}

class Train_BinaryOp<string mnemonic, Type resultType = Train_Tensor,
                     list<Trait> traits = [Train_Differentiable]>
    : Train_ElementwiseOp<mnemonic, traits> {
  let arguments = (ins Train_TensorOrScalar:$lhs, Train_TensorOrScalar:$rhs);
  let results = (outs resultType:$result);
}

defvar Train_F32OnCuda = [Autocast<"Follow", "F32">, Train_Differentiable];

#endif // HALFULP_DIALECT_TRAIN_ELEMENTWISEBASE_TD
