#pragma once

// A job's operators, joined up: who reads whom, and what flows where.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/wiring/job_graph.hpp"

namespace tapeline::engine {

/// Trades, with any quotes, travel as Trade, and the others as feeds::Row.
enum class Content : std::uint8_t { trades, rows, bars, rejects, packets };

struct Link {
  std::size_t from = 0;  ///< A stage.
  bool errors = false;
  const InputLink* input = nullptr;
};

/// An operator or a lane. A lane is an input of a region, as its channels see it.
struct Stage {
  const OperatorSpec* spec = nullptr;  ///< For a lane, its first reader's.
  bool is_lane = false;
  std::optional<std::size_t> region{};
  std::optional<std::size_t> channel{};  ///< If it is in that one alone.
  std::vector<Link> links{};

  Content content = Content::trades;
  /// Stages whose records can meet share a set of sources, and with it their columns, key and
  /// order.
  std::size_t source_set = 0;
  /// Stages of a region that are connected share a split.
  std::size_t split = 0;

  [[nodiscard]] bool is(OperatorKind kind) const noexcept { return !is_lane && spec->kind == kind; }
  [[nodiscard]] bool runs_in(std::size_t number) const noexcept {
    return channel.value_or(number) == number;
  }
  [[nodiscard]] DispatchStyle style() const noexcept {
    return links.front().input->style.value_or(DispatchStyle::broadcast);
  }
};

/// Every stage comes after those it reads. A region's are together, with its lanes first.
class Wiring {
 public:
  /// The job must outlive it. Throws UsageError for an unknown name, a cycle or records that clash.
  explicit Wiring(const JobGraph& job);

  /// A chain merges whatever its inputs turn out to hold.
  void settle_content(Records records) noexcept;

  [[nodiscard]] const JobGraph& job() const noexcept { return *job_; }
  [[nodiscard]] const std::vector<Stage>& stages() const noexcept { return stages_; }
  [[nodiscard]] const Stage& operator[](std::size_t stage) const noexcept { return stages_[stage]; }

  [[nodiscard]] Content content_of(const Link& link) const noexcept {
    return link.errors ? Content::rejects : stages_[link.from].content;
  }
  /// What its sources give, if they give trades.
  [[nodiscard]] Kinds kinds_of(const Stage& stage) const noexcept {
    return stage.content == Content::trades ? stages_[stage.source_set].spec->settings.all_kinds()
                                            : Kinds();
  }
  /// How many channels the graph has nodes for. Outside a region, 1.
  [[nodiscard]] std::size_t channels_of(const Stage& stage) const noexcept {
    return stage.region ? job_->regions[*stage.region].max_width : 1;
  }
  /// The name or else the number of a channel of the stage's region.
  [[nodiscard]] std::string label_of(const Stage& stage, std::size_t channel) const {
    const std::vector<std::string>& names = job_->regions[stage.region.value()].names;
    return names.empty() ? std::to_string(channel) : names[channel];
  }
  /// Whether it reads within one channel, and not across a rejoin.
  [[nodiscard]] static bool is_in_channel(const Stage& reader) noexcept {
    return reader.region && !reader.is_lane;
  }
  /// One entry for each link to that output. With a channel, only those that read it there.
  [[nodiscard]] std::vector<std::size_t> readers_of(std::size_t stage, bool errors,
                                                    std::optional<std::size_t> channel = {}) const;
  /// A reader's inputs, in one of its channels. The links of one input are merged back by number.
  [[nodiscard]] std::vector<std::vector<Link>> inputs_of(const Stage& reader,
                                                         std::size_t channel = 0) const;
  /// The merge that takes this source's files as ports of its own, if there is one.
  [[nodiscard]] std::optional<std::size_t> gatherer_of(std::size_t source) const;
  /// The one stage that merges all of a set of sources, if there is one. It may be a lone source.
  [[nodiscard]] std::optional<std::size_t> only_merge_of(std::size_t source_set) const;
  /// Those that share a set of sources, as indices.
  [[nodiscard]] std::vector<std::size_t> members_of(std::size_t source_set,
                                                    OperatorKind kind) const;

 private:
  void connect_splits();
  void find_contents();

  const JobGraph* job_;
  std::vector<Stage> stages_;
};

/// Runs `action`, and says in a UsageError which operator it came from.
auto blaming(const Written& written, std::string_view key, const auto& action) {
  try {
    return action();
  } catch (const UsageError& error) {
    if (written.file.empty()) {
      throw;
    }
    throw written.error(key, error.diagnostic().unworded());
  }
}

/// Throws UsageError unless the job keeps the rules that need no input to check.
void check_wiring(const Wiring& wiring);

/// The stages with their lanes and in order, before anything is known of their records.
[[nodiscard]] std::vector<Stage> stages_in_order(const JobGraph& job);

}  // namespace tapeline::engine
