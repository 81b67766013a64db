#include "Autodiff/MinimumCut.h"

using namespace halfulp::train;

MinimumCut::Node MinimumCut::addNode() {
  nodes.emplace_back();
  return nodes.size() - 1;
}

void MinimumCut::addEdge(Node from, Node to, int64_t capacity) {
  nodes[from].edges.push_back(edges.size());
  edges.push_back({to, capacity});
  nodes[to].edges.push_back(edges.size());
  edges.push_back({from, 0});
}

bool MinimumCut::augment(Node source) {
  nodes[source].search = ++searches;
  llvm::SmallVector<Node> queue = {source};
  size_t next = 0;
  for (; next < queue.size() && !nodes[queue[next]].isSink; ++next) {
    for (unsigned edge : nodes[queue[next]].edges) {
      NodeState &to = nodes[edges[edge].to];
      if (!edges[edge].residual || to.isExhausted || to.search == searches)
        continue;
      to.search = searches;
      to.arrival = edge;
      queue.push_back(edges[edge].to);
    }
  }
  if (next == queue.size()) {
    for (Node node : queue)
      nodes[node].isExhausted = true;
    return false;
  }

  llvm::SmallVector<unsigned> path;
  int64_t flow = kUncuttable;
  for (Node node = queue[next]; node != source;
       node = edges[path.back() ^ 1].to) {
    path.push_back(nodes[node].arrival);
    flow = std::min(flow, edges[path.back()].residual);
  }
  for (unsigned edge : path) {
    edges[edge].residual -= flow;
    edges[edge ^ 1].residual += flow;
  }
  return true;
}

llvm::BitVector MinimumCut::solve() {
  for (Node source : sources)
    while (augment(source))
      continue;

  llvm::BitVector reachesSink(nodes.size());
  llvm::SmallVector<Node> pending;
  auto reach = [&](Node node) {
    if (!reachesSink.test(node))
      pending.push_back(node);
    reachesSink.set(node);
  };
  for (Node node = 0; node < nodes.size(); ++node)
    if (nodes[node].isSink)
      reach(node);
  while (!pending.empty())
    for (unsigned edge : nodes[pending.pop_back_val()].edges)
      if (edges[edge ^ 1].residual)
        reach(edges[edge].to);
  return reachesSink;
}
