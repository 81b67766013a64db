#include "halfulp/Compiler/SourceText.h"

#include "ParserTraps.h"
#include "halfulp/Support/Nesting.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace halfulp {

static constexpr uint64_t kPageBytes = 4096;

/// Refuses what MLIR's parser would not survive.
static MaybeError checkParsable(StringRef text, StringRef name) {
  auto refuse = [&](size_t offset, const Twine &message) {
    StringRef before = text.take_front(offset);
    return Error{HalfulpErrorInvalidProgram,
                 formatv("{0}:{1}:{2}: {3}", name, before.count('\n') + 1,
                         offset - before.rfind('\n'), message.str())};
  };
  if (std::optional<size_t> offset = findDeepNesting(text))
    return refuse(*offset,
                  "brackets nest more than " + Twine(kMaxNesting) + " deep");
  if (std::optional<ParserTrap> trap = findParserTrap(text))
    return refuse(trap->offset, trap->message);
  return std::nullopt;
}

Result<std::unique_ptr<MemoryBuffer>> prepareSource(Source source) {
  StringRef text = source.text;
  if (text.size() > kMaxProgramBytes)
    return Error{HalfulpErrorInvalidProgram,
                 source.name.str() + ": the module is larger than 1 GiB; pass "
                                     "its constants as arguments"};
  // Editors and shells on Windows write byte-order marks, and some UTF-16.
  ArrayRef<char> bytes(text.data(), text.size());
  std::string converted;
  if (hasUTF16ByteOrderMark(bytes) &&
      convertUTF16ToUTF8String(bytes, converted))
    text = converted;
  text.consume_front("\xEF\xBB\xBF");
  if (!mlir::isBytecode(MemoryBufferRef(text, source.name)))
    if (MaybeError error = checkParsable(text, source.name))
      return *error;
  // Bytecode's resources may ask for any alignment that a mapped file has.
  std::unique_ptr<WritableMemoryBuffer> copy =
      WritableMemoryBuffer::getNewUninitMemBuffer(text.size(), source.name,
                                                  Align(kPageBytes));
  if (!copy)
    return Error{HalfulpErrorOutOfMemory, "out of memory"};
  llvm::copy(text, copy->getBufferStart());
  return copy;
}

} // namespace halfulp
