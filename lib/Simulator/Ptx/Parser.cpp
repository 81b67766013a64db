// The directives of a module and of its kernels.

#include "Decoder.h"

#include <charconv>

namespace halfulp::simulator {

namespace {
class Parser {
public:
  explicit Parser(Module &module)
      : module(module), lexer(module.text), decoder(lexer, module) {}

  void parse();

private:
  void parseHeader();
  void parseVariable(Space space, bool isExternal);
  void skipFunction();
  /// Gives the mask of `used_bytes_mask`, or 0. Other pragmas mean nothing
  /// here.
  uint32_t parsePragma();
  void parseKernel();
  Dim3 parseDim3();
  void parseTuning(Kernel &kernel);
  void parseRegisters(KernelBuilder &builder);
  void parseBody(KernelBuilder &builder);

  Module &module;
  Lexer lexer;
  Decoder decoder;
  Symbols globals;
};
} // namespace

/// The first `.version` that has the module's target.
static int getFirstVersion(const Module &module) {
  if (module.architectureSpecific)
    return 80;
  return module.architecture >= 89   ? 78
         : module.architecture >= 86 ? 71
         : module.architecture >= 80 ? 70
                                     : 60;
}

void Parser::parseHeader() {
  lexer.expect(".version");
  std::string_view version = lexer.peek().text;
  if (lexer.peek().kind != Token::Number || version.size() != 3 ||
      version[1] != '.' || version[2] < '0' || version[2] > '9')
    lexer.failExpecting("a version such as 8.0");
  module.version = 10 * (version[0] - '0') + version[2] - '0';
  lexer.take();

  lexer.expect(".target");
  std::string_view target = lexer.expectName();
  module.architectureSpecific = target.ends_with('a');
  const char *end = target.end() - module.architectureSpecific;
  if (!target.starts_with("sm_") ||
      std::from_chars(target.begin() + 3, end, module.architecture).ptr !=
          end ||
      module.architecture < (module.architectureSpecific ? 90 : 50))
    lexer.fail("unknown target " + quote(target));
  if (module.version < getFirstVersion(module))
    lexer.fail(quote(target) + " needs a later .version");
  if (lexer.takeIf(","))
    lexer.expect("debug");

  lexer.expect(".address_size");
  lexer.expect("64");
}

void Parser::parseVariable(Space space, bool isExternal) {
  Symbol symbol{parseDeclaration(lexer, space)};
  Declaration &declaration = symbol.declaration;
  lexer.expect(";");
  if (isExternal != declaration.isUnsized)
    lexer.fail("a variable is .extern if and only if it is a shared array of "
               "no stated size");
  if (space != Space::Shared) {
    symbol.place = module.variables.size();
    module.variables.push_back({std::string(declaration.name),
                                declaration.bytes,
                                std::move(declaration.initial)});
  }
  if (!globals.emplace(declaration.name, symbol).second)
    lexer.fail(quote(declaration.name) + " is declared twice");
}

/// No kernel can reach a function, as `call` is not known.
void Parser::skipFunction() {
  while (!lexer.takeIf(";")) {
    if (lexer.takeIf("{"))
      return lexer.skipBraces();
    if (lexer.take().kind == Token::End)
      lexer.failExpecting("a function's body");
  }
}

uint32_t Parser::parsePragma() {
  constexpr std::string_view kUsedBytes = "\"used_bytes_mask 0x";
  uint32_t mask = 0;
  do {
    if (lexer.peek().kind != Token::String)
      lexer.failExpecting("a string");
    if (std::string_view text = lexer.take().text; text.starts_with(kUsedBytes))
      std::from_chars(&text[kUsedBytes.size()], &text.back(), mask, 16);
  } while (lexer.takeIf(","));
  lexer.expect(";");
  return mask;
}

Dim3 Parser::parseDim3() {
  Dim3 sizes = {1, 1, 1};
  size_t axis = 0;
  do
    sizes[axis++] = lexer.expectCount(UINT16_MAX);
  while (axis < sizes.size() && lexer.takeIf(","));
  return sizes;
}

void Parser::parseTuning(Kernel &kernel) {
  constexpr uint64_t kAllRegisters = 64 << 10, kGrain = 8;
  uint64_t blocks = 1, registers = 255;
  while (!lexer.takeIf("{")) {
    if (lexer.takeIf(".maxntid"))
      kernel.maxThreads = parseDim3();
    else if (lexer.takeIf(".reqntid"))
      kernel.requiredThreads = parseDim3();
    else if (lexer.takeIf(".reqnctapercluster"))
      kernel.cluster = parseDim3();
    else if (lexer.takeIf(".minnctapersm"))
      blocks = lexer.expectCount(UINT16_MAX);
    else if (lexer.takeIf(".maxnreg"))
      registers = lexer.expectCount(UINT16_MAX);
    else if (lexer.takeIf(".pragma"))
      parsePragma();
    else if (!lexer.takeIf(".explicitcluster"))
      lexer.failExpecting("a kernel's body");
  }
  Dim3 block =
      kernel.requiredThreads.value_or(kernel.maxThreads.value_or(Dim3{}));
  if (uint64_t threads = blocks * block[0] * block[1] * block[2])
    registers = std::min(registers, kAllRegisters / threads & -kGrain);
  kernel.registers = registers;
}

void Parser::parseRegisters(KernelBuilder &builder) {
  std::optional<Type> type = lexer.peek().kind == Token::Directive
                                 ? findType(lexer.peek().text.substr(1))
                                 : std::nullopt;
  if (!type)
    lexer.failExpecting("a scalar type");
  lexer.take();
  do {
    std::string_view name = lexer.expectName();
    std::optional<uint32_t> count;
    if (lexer.takeIf("<")) {
      count = lexer.expectCount(INT32_MAX);
      lexer.expect(">");
    }
    builder.declareRegisters(name, *type, count);
  } while (lexer.takeIf(","));
  lexer.expect(";");
}

void Parser::parseBody(KernelBuilder &builder) {
  while (true) {
    if (lexer.takeIf("{")) {
      builder.openScope();
    } else if (lexer.takeIf("}")) {
      if (!builder.closeScope())
        return;
    } else if (lexer.peek().kind != Token::Directive) {
      decoder.parseStatement(builder);
    } else if (lexer.takeIf(".reg")) {
      parseRegisters(builder);
    } else if (lexer.at(".shared") || lexer.at(".local")) {
      Space space = *findSpace(lexer.take().text.substr(1));
      builder.declare(parseDeclaration(lexer, space));
      lexer.expect(";");
    } else if (lexer.takeIf(".loc")) {
      lexer.skipLine();
    } else if (lexer.takeIf(".pragma")) {
      builder.setUsedBytes(parsePragma());
    } else if (lexer.takeIf(".param")) {
      lexer.fail("the simulator does not run calls; inline the function");
    } else {
      lexer.failExpecting("an instruction or a declaration");
    }
  }
}

void Parser::parseKernel() {
  Kernel kernel;
  kernel.name = lexer.expectName();
  if (module.findKernel(kernel.name))
    lexer.fail(quote(kernel.name) + " is declared twice");
  KernelBuilder builder(lexer, globals, kernel);
  if (lexer.takeIf("(") && !lexer.takeIf(")")) {
    do {
      lexer.expect(".param");
      builder.declare(parseDeclaration(lexer, Space::Param));
    } while (lexer.takeIf(","));
    lexer.expect(")");
  }
  parseTuning(kernel);
  parseBody(builder);
  builder.finish();
  module.kernels.push_back(std::move(kernel));
}

void Parser::parse() {
  parseHeader();
  while (lexer.peek().kind != Token::End) {
    bool isExternal = lexer.takeIf(".extern");
    if (!isExternal && !lexer.takeIf(".visible"))
      lexer.takeIf(".weak");
    if (lexer.takeIf(".entry")) {
      parseKernel();
    } else if (lexer.takeIf(".func")) {
      skipFunction();
    } else if (lexer.at(".global") || lexer.at(".const") ||
               lexer.at(".shared")) {
      parseVariable(*findSpace(lexer.take().text.substr(1)), isExternal);
    } else if (lexer.takeIf(".file")) {
      lexer.skipLine();
    } else if (lexer.takeIf(".section")) {
      lexer.take();
      lexer.expect("{");
      lexer.skipBraces();
    } else if (lexer.takeIf(".pragma")) {
      parsePragma();
    } else {
      lexer.failExpecting("a kernel or a variable");
    }
  }
}

std::variant<Module, ParseError> parseModule(std::string text) {
  Module module;
  module.text = std::move(text);
  try {
    Parser(module).parse();
    return module;
  } catch (const ParseError &error) {
    return ParseError{error.line, error.message + "\n  PTX line " +
                                      std::to_string(error.line) + ": " +
                                      module.getLine(error.line)};
  }
}

} // namespace halfulp::simulator
