#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/merge_error.hpp>
#include <tapeline/feeds/detail/sinks/reject_log.hpp>
#include <tapeline/feeds/detail/sinks/table_sink.hpp>
#include <tapeline/feeds/detail/sorter/sorter.hpp>
#include <tapeline/pinning/graph.hpp>

#include "inputs.hpp"

namespace tapeline::job {

inline constexpr std::string_view merge_node = "merge";
inline constexpr std::string_view output_node = "output";

/// All of a run that depends on whether its records are rows or trades. It must outlive the graph.
class Pipeline {
 public:
  struct Ends {
    feeds::SinkSetup sink;
    feeds::RejectLog* rejects = nullptr;
    bool are_costly = false;  ///< They compress, or spell every value again.
  };
  struct Place {
    std::uint64_t line = 0;
    std::string key;  ///< As a message shows it.
  };

  Pipeline() = default;
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  virtual ~Pipeline() = default;

  /// Whether a narrow window would sort this copy of an input, which it reads. Any thread.
  [[nodiscard]] virtual bool fits_window(feeds::TextTable& table, std::uint32_t input,
                                         feeds::SortSpace& space) const = 0;
  /// `plans` has one for each input, or none if the order is not exact.
  virtual void build(Graph& graph, std::span<const feeds::SortPlan> plans, feeds::SortSpace& space,
                     Ends ends) = 0;

  /// After the run.
  [[nodiscard]] virtual bool sorted_whole(std::size_t input) const = 0;
  [[nodiscard]] virtual Place place_of(const MergeError& error) const = 0;
  [[nodiscard]] virtual std::uint64_t line_of(const feeds::Disorder& disorder,
                                              std::uint32_t input) const = 0;

  std::vector<std::string> notes;
};

/// Each finds its columns in the inputs' heads. The plan and the inputs must outlive it.
[[nodiscard]] std::unique_ptr<Pipeline> make_row_pipeline(const Plan& plan, Inputs& inputs,
                                                          std::optional<feeds::KeyType> key_type);
[[nodiscard]] std::unique_ptr<Pipeline> make_trade_pipeline(const Plan& plan, Inputs& inputs);

}  // namespace tapeline::job
