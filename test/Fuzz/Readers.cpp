// libFuzzer's way into the readers that the project wrote. HALFULP_READER names
// one.

#include "Formats.h"
#include "Runtime/Library.h"
#include "Simulator/Ptx/Module.h"
#include "llvm/ADT/StringSwitch.h"

using namespace halfulp;
using llvm::StringRef;

static void require(bool holds) {
  if (!holds)
    abort();
}

/// What is read must come back the same through the writer.
static void load(const tools::StoredTensor &stored) {
  Result<runtime::Tensor> tensor = stored.load();
  if (!tensor)
    return;
  tools::printElements(*tensor, llvm::nulls());
  std::string file = tools::makeNpyHeader(*tensor);
  file.append(tensor->getBytes().data(), tensor->getBytes().size());
  Result<tools::StoredTensor> again = tools::parseNpy(file);
  require(again && again->sizes == stored.sizes &&
          again->bytes.size() == stored.bytes.size());
}

static void readNpy(StringRef file) {
  if (Result<tools::StoredTensor> stored = tools::parseNpy(file))
    load(*stored);
}

static void readSafetensors(StringRef file) {
  if (auto tensors = tools::parseSafetensors(file))
    for (const auto &[name, stored] : *tensors)
      load(stored);
}

static void readLibrary(StringRef file) {
  if (Result<runtime::Library> library = runtime::Library::open(file))
    require(!library->entries.empty());
}

static void readPtx(StringRef text) {
  auto parsed = simulator::parseModule(text.str());
  if (const auto *error = std::get_if<simulator::ParseError>(&parsed))
    require(!error->message.empty());
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  static const auto read =
      llvm::StringSwitch<void (*)(StringRef)>(getenv("HALFULP_READER"))
          .Case("npy", readNpy)
          .Case("safetensors", readSafetensors)
          .Case("library", readLibrary)
          .Case("ptx", readPtx)
          .Default(nullptr);
  require(read);
  read({data, size});
  return 0;
}
