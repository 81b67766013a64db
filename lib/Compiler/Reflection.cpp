#include "Reflection.h"

#include "halfulp/Dialect/Train/Dialect.h"
#include "halfulp/Runtime/Tensor.h"
#include "halfulp/Support/Names.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace halfulp {

using runtime::ValueSignature;

/// The element types that ops compute on.
static constexpr HalfulpElementType kElementTypes[] = {
    HalfulpBool, HalfulpI8,  HalfulpI16, HalfulpI32, HalfulpI64,
    HalfulpBF16, HalfulpF16, HalfulpF32, HalfulpF64};

/// Those that only the tensors of a quantized copy have.
static constexpr HalfulpElementType kFp8Types[] = {
    HalfulpF8E4M3FN, HalfulpF8E5M2, HalfulpF8E8M0FNU};

static std::optional<HalfulpElementType>
findElementType(Type type, ArrayRef<HalfulpElementType> candidates) {
  std::string name = type.isIndex() ? "i64" : debugString(type);
  for (HalfulpElementType candidate : candidates)
    if (name == runtime::getElementTypeName(candidate))
      return candidate;
  return std::nullopt;
}

static bool reflectType(Type type, ValueSignature &value) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  std::optional<HalfulpElementType> elementType =
      findElementType(tensor ? tensor.getElementType() : type, kElementTypes);
  if (!elementType && tensor)
    elementType = findElementType(tensor.getElementType(), kFp8Types);
  if (!elementType || (tensor && tensor.getEncoding()))
    return false;
  value.elementType = *elementType;
  value.isScalar = !tensor;
  if (tensor)
    for (int64_t size : tensor.getShape())
      value.sizes.push_back(ShapedType::isDynamic(size) ? HALFULP_DYNAMIC_SIZE
                                                        : size);
  return true;
}

/// `prefix` is "arg" or "result"; `attributes` may be null.
static LogicalResult reflectValues(func::FuncOp function, StringRef prefix,
                                   TypeRange types, ArrayAttr attributes,
                                   std::vector<ValueSignature> &values) {
  llvm::StringSet<> names;
  for (auto [index, type] : llvm::enumerate(types)) {
    ValueSignature &value = values.emplace_back();
    value.name = (prefix + Twine(index)).str();
    auto fail = [&] {
      return function.emitError()
             << "'" << value.name << "' of the public function '"
             << function.getName() << "' ";
    };
    auto dictionary = attributes ? cast<DictionaryAttr>(attributes[index])
                                 : DictionaryAttr::get(function.getContext());
    if (Attribute attribute = dictionary.get(kNameAttribute)) {
      auto name = dyn_cast<StringAttr>(attribute);
      if (!name || name.empty() || name.getValue().contains('\0'))
        return fail() << "has " << kNameAttribute << " = " << attribute
                      << "; write a name in quotes";
      value.name = name.str();
    }
    if (!names.insert(value.name).second)
      return fail() << "is not the only one of that name; give each its own "
                    << kNameAttribute;
    if (!reflectType(type, value)) {
      InFlightDiagnostic error =
          fail() << "has the type " << type
                 << "; a caller can pass scalars and ranked tensors of index";
      for (HalfulpElementType known : kElementTypes)
        error << ", " << StringRef(runtime::getElementTypeName(known));
      error << "; and ranked tensors of";
      llvm::ListSeparator comma(",");
      for (HalfulpElementType known : kFp8Types)
        error << StringRef(comma) << " "
              << StringRef(runtime::getElementTypeName(known));
      return error;
    }
    if (auto saved =
            dictionary.getAs<train::SavedAttr>(train::SavedAttr::kName)) {
      value.savedFrom = saved.getFrom() == train::SavedFrom::Argument
                            ? HalfulpSavedArgument
                            : HalfulpSavedResult;
      value.savedIndex = saved.getIndex();
    }
  }
  return success();
}

FailureOr<std::vector<runtime::FunctionSignature>>
reflectFunctions(ModuleOp module) {
  std::vector<runtime::FunctionSignature> signatures;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic())
      continue;
    runtime::FunctionSignature &signature = signatures.emplace_back();
    signature.name = function.getName();
    if (failed(reflectValues(function, "arg", function.getArgumentTypes(),
                             function.getAllArgAttrs(), signature.arguments)) ||
        failed(reflectValues(function, "result", function.getResultTypes(),
                             function.getAllResultAttrs(), signature.results)))
      return failure();
  }
  if (signatures.empty())
    return module.emitError("there is nothing to compile; write a public "
                            "function, such as 'func.func @main'");
  return signatures;
}

} // namespace halfulp
