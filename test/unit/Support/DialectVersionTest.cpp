#include "halfulp/Support/DialectVersion.h"

#include "../Runtime/Matchers.h"
#include "halfulp/Compiler/Compiler.h"
#include "halfulp/Compiler/Registration.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"

using namespace halfulp;

static constexpr const char *kProgram = R"(
  module attributes {train.target = #train.target<cpu, accumulator = f64>} {
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = train.softmax %x along 0 : (tensor<4xf32>) -> tensor<4xf32>
      %z = ordered.scan add along 0 ins(%y : tensor<4xf32>) outs(%y : tensor<4xf32>)
      return %z : tensor<4xf32>
    }
  })";

/// The program's bytecode, in which `newer` claims version 2.
static std::string makeBytecode(llvm::StringRef newer = "none") {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  mlir::MLIRContext context(registry);
  auto module = mlir::parseSourceString<mlir::ModuleOp>(kProgram, &context);
  mlir::BytecodeWriterConfig config;
  config.setDialectVersion(newer, std::make_unique<DialectVersion>(2));
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  EXPECT_TRUE(succeeded(mlir::writeBytecodeToFile(*module, stream, config)));
  return bytes;
}

static Result<std::string> legalize(llvm::StringRef bytes) {
  return emit({bytes, "stored.mlirbc"}, {}, Output::Legal);
}

TEST(DialectVersion, CurrentBytecodeOpens) {
  Result<std::string> legal = legalize(makeBytecode());
  ASSERT_EQ(errorOf(legal), std::nullopt);
  EXPECT_THAT(*legal, testing::HasSubstr("(tensor<4xf32>) -> tensor<4xf64>"));
}

TEST(DialectVersion, NewerBytecodeIsRefused) {
  for (std::string dialect : {"train", "ordered"})
    EXPECT_THAT(errorOf(legalize(makeBytecode(dialect))),
                isError(HalfulpErrorInvalidProgram,
                        "version 2 of the " + dialect + " dialect"));
}

TEST(DialectVersion, EveryCutOfBytecodeIsRefused) {
  std::string bytes = makeBytecode();
  for (size_t length = 0; length < bytes.size(); ++length)
    EXPECT_THAT(errorOf(legalize(bytes.substr(0, length))),
                isError(HalfulpErrorInvalidProgram, "stored.mlirbc"));
}
