#pragma once

// A job as its file describes it. Nothing here has been checked against anything else yet.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/batch_options.hpp>
#include <tapeline/core/dispatch.hpp>
#include <tapeline/engine/merge_job.hpp>
#include <tapeline/pinning/options.hpp>

namespace tapeline::job {

/// Where a table and its keys stand in the file.
struct Written {
  std::string file{};
  std::string what{};  ///< Such as "operator 'keep'".
  std::size_t line = 1;
  std::map<std::string, std::size_t, std::less<>> key_lines{};

  [[nodiscard]] bool has(std::string_view key) const { return key_lines.contains(key); }
  /// Such as "job.toml: line 12: operator 'keep': where". Without a key, it ends at the name.
  [[nodiscard]] std::string at(std::string_view key = {}) const;
  [[nodiscard]] UsageError error(std::string_view key, std::string_view message) const;
};

struct RegionSpec {
  static constexpr std::size_t usual_max_width = 64;

  std::string name{};
  Written written{};
  std::size_t width = 1;
  std::size_t max_width = usual_max_width;
  std::vector<std::string> names{};  ///< For an extension point.
};

struct InputLink {
  std::string from{};
  bool errors = false;  ///< It was written `from.errors`.
  std::optional<DispatchStyle> style{};
  std::string expression{};
  Written written{};
};

enum class OperatorKind : std::uint8_t { source, merge, unite, heartbeat, filter, bars, sink };

struct OperatorSpec {
  std::string name{};
  OperatorKind kind = OperatorKind::source;
  Written written{};
  std::optional<std::string> region{};
  std::optional<std::string> channel{};
  std::vector<InputLink> inputs{};
  NodeOptions placement{};

  /// A source's inputs and records; a merge's flags; a sink's outputs and their style.
  MergeJob settings{};
  std::string where{};
  std::chrono::nanoseconds interval{};
  std::chrono::nanoseconds slack{};
  BatchOptions batch{};
};

struct Job {
  std::string path{};
  std::string name{};
  Written written{};
  FusionOptions fusion{};
  /// What all its sources share: the threads, the room for sorting, and the options of feeds.
  MergeJob settings{};
  std::vector<RegionSpec> regions{};
  std::vector<OperatorSpec> operators{};  ///< In the order of the file.
};

/// Throws UsageError, naming the line.
[[nodiscard]] Job read_job_file(const std::string& path);

/// Applies "REGION=N". Throws UsageError.
void set_width(Job& job, std::string_view flag, std::string_view assignment);
/// Throws UsageError unless it is letters, digits and underscores, not starting with a digit.
void require_name(std::string_view place, std::string_view name);

inline const Words<FusionScheme> fusion_scheme_words{{"automatic", FusionScheme::automatic},
                                                     {"manual", FusionScheme::manual},
                                                     {"legacy", FusionScheme::legacy}};
inline const Words<FusionType> fusion_type_words{
    {"noChannelInfluence", FusionType::no_channel_influence},
    {"channelIsolation", FusionType::channel_isolation},
    {"channelExlocation", FusionType::channel_exlocation}};
inline const Words<OperatorKind> operator_kind_words{
    {"source", OperatorKind::source}, {"merge", OperatorKind::merge},
    {"union", OperatorKind::unite},   {"heartbeat", OperatorKind::heartbeat},
    {"filter", OperatorKind::filter}, {"bars", OperatorKind::bars},
    {"sink", OperatorKind::sink}};

}  // namespace tapeline::job
