// A minimum cut of a directed graph.

#ifndef HALFULP_LIB_TRANSFORMS_AUTODIFF_MINIMUMCUT_H
#define HALFULP_LIB_TRANSFORMS_AUTODIFF_MINIMUMCUT_H

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <limits>
#include <vector>

namespace halfulp::train {

/// Made for graphs in which each source lies near a sink: a search visits only
/// what is near its source, so the time is then linear in the graph's size.
class MinimumCut {
public:
  using Node = unsigned;
  static constexpr int64_t kUncuttable = std::numeric_limits<int64_t>::max();

  Node addNode();
  void addEdge(Node from, Node to, int64_t capacity);
  void markSource(Node node) { sources.push_back(node); }
  void markSink(Node node) { nodes[node].isSink = true; }

  /// The nodes on the sinks' side of the minimum cut that is nearest the sinks.
  /// Each path from a source to a sink needs an edge that can be cut.
  llvm::BitVector solve();

private:
  /// Edges come in pairs: `edge ^ 1` runs the other way.
  struct Edge {
    Node to;
    int64_t residual;
  };
  struct NodeState {
    llvm::SmallVector<unsigned, 4> edges;
    bool isSink = false;
    /// No sink can be reached from here, and so none ever will be again.
    bool isExhausted = false;
    /// The last search that came here, and the edge that it came by.
    unsigned search = 0, arrival = 0;
  };

  /// Sends flow along a shortest path from `source` to a sink, if there is one.
  bool augment(Node source);

  std::vector<Edge> edges;
  std::vector<NodeState> nodes;
  std::vector<Node> sources;
  unsigned searches = 0;
};

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_AUTODIFF_MINIMUMCUT_H
