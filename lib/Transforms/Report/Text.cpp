// Writes the report for people: a summary, and then each line of the source.

#include "Report/Roundings.h"
#include "halfulp/Support/ByteWidth.h"
#include "halfulp/Transforms/Report.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;
using namespace halfulp::train::report;
using llvm::formatv;

/// Remarks in the order in which they first came, each with how often it did.
using Tally =
    llvm::MapVector<std::string, int64_t, std::map<std::string, unsigned>>;

namespace {
/// A number of bytes, as a polynomial in the sizes that are not known yet.
struct Bytes {
  /// By the number of dynamic dimensions that each is multiplied by.
  std::map<int64_t, double> terms;

  void add(Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    double bytes = getByteWidth(type);
    for (int64_t size : tensor ? tensor.getShape() : ArrayRef<int64_t>())
      bytes *= ShapedType::isStatic(size) ? static_cast<double>(size) : 1;
    terms[tensor ? tensor.getNumDynamicDims() : 0] += bytes;
  }

  std::string str() const {
    SmallVector<std::string> parts;
    for (auto [dynamic, bytes] : llvm::reverse(terms)) {
      parts.push_back(bytes < 0x1p10 ? formatv("{0:F0} B", bytes).str()
                      : bytes < 0x1p20
                          ? formatv("{0:F1} KiB", bytes / 0x1p10).str()
                          : formatv("{0:F1} MiB", bytes / 0x1p20).str());
      for (int64_t factor = 0; factor < dynamic; ++factor)
        parts.back() += " x ?";
    }
    return parts.empty() ? "0 B" : llvm::join(parts, " + ");
  }
};

class TextWriter {
public:
  void add(const ListedOp &op);
  void add(const Rounding &rounding);
  void add(const Saved &saved);
  void print(Chip chip, raw_ostream &out) const;

private:
  void remark(const Place &place, const std::string &text);
  void remark(const Site &site, const std::string &text);

  /// By file, line and folded module. What has none comes first.
  std::map<std::tuple<StringRef, unsigned, std::string>, Tally> lines;
  Tally accumulators, roundings, emulated;
  int64_t savedCount = 0, freeCount = 0, recomputedCount = 0;
  Bytes savedBytes;
};
} // namespace

/// `layers.*.mlp` for `layers.7.mlp`, so that repeated layers are shown once.
static std::string foldModule(StringRef path) {
  SmallVector<StringRef> parts(llvm::split(path, '.'));
  for (StringRef &part : parts)
    if (!part.empty() && llvm::all_of(part, llvm::isDigit))
      part = "*";
  return llvm::join(parts, ".");
}

void TextWriter::remark(const Place &place, const std::string &text) {
  ++lines[{place.file, place.line, foldModule(place.module)}][text];
}

void TextWriter::remark(const Site &site, const std::string &text) {
  remark(site.place, site.isRecomputed ? "again in backward, " + text : text);
}

void TextWriter::add(const ListedOp &op) {
  if (op.onlyMoves || op.results.empty())
    return;
  SmallVector<std::string> parts;
  if (!op.operands.empty())
    parts.push_back(llvm::join(op.operands, " and ") + " operands");
  if (op.accumulator) {
    ++accumulators[formatv("in {0}", op.accumulator)];
    parts.push_back(formatv("{0} accumulator", op.accumulator));
  }
  SetVector<Type> results;
  for (const Output &result : op.results)
    results.insert(result.seenAs);
  parts.push_back(formatv("{0:$[ and ]} result",
                          llvm::make_range(results.begin(), results.end())));
  std::string text = op.name.str() + ": " + llvm::join(parts, ", ");
  if (!op.detail.empty())
    text += "; " + op.detail;
  if (op.emulatedIn) {
    ++emulated[formatv("in {0}", op.emulatedIn)];
    text += formatv(", emulated in {0}", op.emulatedIn);
  }
  recomputedCount += op.site.isRecomputed;
  remark(op.site, text);
}

void TextWriter::add(const Rounding &rounding) {
  if (!rounding.isExact)
    ++roundings["to " + rounding.to];
  remark(rounding.site,
         formatv("{0} {1} to {2}: {3}", rounding.isExact ? "widens" : "rounds",
                 rounding.from, rounding.to, explain(rounding)));
}

void TextWriter::add(const Saved &saved) {
  Bytes bytes;
  bytes.add(saved.type);
  ++(saved.isFree ? freeCount : savedCount);
  if (!saved.isFree)
    savedBytes.add(saved.type);
  remark(saved.place, formatv("saves {0} ({1}): {2}", saved.type, bytes.str(),
                              saved.reason));
}

static std::string summarize(const Tally &tally) {
  SmallVector<std::string> parts;
  for (const auto &[remark, count] : tally)
    parts.push_back(formatv("{0} {1}", count, remark));
  return parts.empty() ? "none" : llvm::join(parts, ", ");
}

void TextWriter::print(Chip chip, raw_ostream &out) const {
  out << "Precision report for " << getChipName(chip) << "\n"
      << "  sums:       " << summarize(accumulators) << "\n"
      << "  roundings:  " << summarize(roundings) << "\n";
  if (savedCount || freeCount)
    out << formatv("  saved:      {0} in {1} {2}, and {3} of the forward "
                   "call's own\n",
                   savedBytes.str(), savedCount,
                   savedCount == 1 ? "value" : "values", freeCount);
  if (recomputedCount)
    out << formatv("  recomputed: {0} {1}\n", recomputedCount,
                   recomputedCount == 1 ? "op" : "ops");
  if (!emulated.empty())
    out << "  emulated:   " << summarize(emulated) << "\n";
  if (!lines.empty())
    out << "\n";
  for (const auto &[place, remarks] : lines) {
    const auto &[file, line, module] = place;
    out << (file.empty() ? "(no location)"
                         : formatv("{0}:{1}", file, line).str())
        << (module.empty() ? "" : " in ") << module << "\n";
    for (const auto &[remark, count] : remarks)
      out << "  " << remark
          << (count > 1 ? formatv(" ({0} times)", count).str() : "") << "\n";
  }
}

void train::printPrecisionReport(ModuleOp legal, raw_ostream &out) {
  Report report = gather(legal);
  TextWriter writer;
  for (const Function &function : report.functions) {
    // Each list is in program order, and so is their merge.
    auto rounding = function.roundings.begin();
    for (const ListedOp &op : function.ops) {
      for (; rounding != function.roundings.end() &&
             rounding->site.position < op.site.position;
           ++rounding)
        writer.add(*rounding);
      writer.add(op);
    }
    for (; rounding != function.roundings.end(); ++rounding)
      writer.add(*rounding);
    for (const Saved &saved : function.saved)
      writer.add(saved);
  }
  writer.print(report.chip, out);
}
