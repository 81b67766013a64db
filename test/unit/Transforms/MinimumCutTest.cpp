#include "../../../lib/Transforms/Autodiff/MinimumCut.h"

#include "gtest/gtest.h"

#include <random>

namespace halfulp::train {
namespace {

TEST(MinimumCut, IsTheLeastCutNearestTheSinks) {
  // Nodes 0 and 1 are sources, and 2 and 3 are sinks.
  constexpr unsigned kNodes = 10, kSinks = 0b1100;
  struct Edge {
    unsigned from, to;
    int64_t capacity;
  };
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    MinimumCut graph;
    for (unsigned node = 0; node < kNodes; ++node)
      graph.addNode();
    for (unsigned node : {0, 1}) {
      graph.markSource(node);
      graph.markSink(node + 2);
    }
    std::vector<Edge> edges(24);
    for (Edge &edge : edges) {
      edge.from = random() % kNodes;
      edge.to = random() % kNodes;
      edge.capacity = 1 + static_cast<int64_t>(random() % 4);
      graph.addEdge(edge.from, edge.to, edge.capacity);
    }

    // The nearest of the least cuts is a subset of the others, so comes first.
    unsigned best = 0;
    int64_t least = MinimumCut::kUncuttable;
    for (unsigned side = kSinks; side < 1U << kNodes; side += 16) {
      int64_t cost = 0;
      for (auto [from, to, capacity] : edges)
        cost += !(side >> from & 1) && (side >> to & 1) ? capacity : 0;
      if (cost < least)
        std::tie(best, least) = std::pair(side, cost);
    }

    unsigned found = 0;
    llvm::BitVector side = graph.solve();
    for (unsigned node : side.set_bits())
      found |= 1U << node;
    ASSERT_EQ(found, best) << "trial " << trial;
  }
}

} // namespace
} // namespace halfulp::train
