#pragma once

#include <vector>

#include <tapeline/feeds/detail/rows/row.hpp>
#include <tapeline/pinning/graph.hpp>

namespace tapeline::job {

struct RowOrder {
  bool by_long_key = false;
  bool grouped = false;
};

/// Adds the merge of rows or packets. It is compiled once, since mergers are slow to compile.
[[nodiscard]] Stream<feeds::Row> merge_rows(Graph& graph, const MergeOptions& options,
                                            const std::vector<Stream<feeds::Row>>& ports,
                                            RowOrder order);

}  // namespace tapeline::job
