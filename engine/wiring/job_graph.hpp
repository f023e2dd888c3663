#pragma once

// A job as operators that read each other. A job file describes one, and a command's flags stand
// for one. Nothing here has been checked against anything else yet.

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
#include <tapeline/engine/job_settings.hpp>
#include <tapeline/engine/options.hpp>
#include <tapeline/engine/quantities.hpp>
#include <tapeline/pinning/options.hpp>

#include "engine/outputs/output_spec.hpp"

namespace tapeline::engine {

// A job's name is part of the path of its socket, which has about a hundred bytes.
inline constexpr std::size_t longest_name = 48;

[[nodiscard]] constexpr bool is_name_character(char c) noexcept {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Where a table and its keys stand in the file. With no file, a key stands for its option.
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

enum class OperatorKind : std::uint8_t {
  source,
  merge,
  unite,
  heartbeat,
  filter,
  bars,
  sink,
  own,
  pacer
};

struct OperatorSpec {
  std::string name{};
  OperatorKind kind = OperatorKind::source;
  Written written{};
  std::optional<std::string> region{};
  std::optional<std::string> channel{};
  std::vector<InputLink> inputs{};
  NodeOptions placement{};

  /// A source's inputs and records; a merge's flags; a sink's outputs and their style; and the
  /// user's own operator, sink or handlers.
  JobSettings settings{};
  std::string where{};
  std::chrono::nanoseconds interval{};
  std::chrono::nanoseconds slack{};
  BatchOptions batch{};
  /// In place of `settings.outputs`, if they have been parsed already.
  std::optional<std::vector<OutputSpec>> parsed_outputs{};
};

struct JobGraph {
  std::string path{};
  std::string name{};
  Written written{};
  FusionOptions fusion{};
  /// What all its sources share: the threads, the room for sorting, and the options of feeds.
  JobSettings settings{};
  std::vector<RegionSpec> regions{};
  std::vector<OperatorSpec> operators{};  ///< In the order of the file.

  /// Whether it is the chain that settings alone describe, and comes from no file.
  [[nodiscard]] bool is_chain() const noexcept { return path.empty(); }
};

/// A duration above 0. Throws UsageError.
[[nodiscard]] std::chrono::nanoseconds parse_period(std::string_view place, std::string_view text);

/// Throws UsageError, naming the line.
[[nodiscard]] JobGraph read_job_file(const std::string& path);

/// Inputs, a merge, the user's operators, `where`, a replay's pacer, bars, and the outputs.
/// Throws UsageError.
[[nodiscard]] JobGraph chain_of(JobSettings settings);

/// A count of elements implies the manual scheme, unless another is named.
void apply_fusion(const JobSettings& settings, FusionOptions& fusion) noexcept;

/// Applies what the job's settings say of its name, its fusion and its widths, and puts a live
/// job's operators on one thread unless they say where they run. Throws UsageError.
void place_operators(JobGraph& job);

}  // namespace tapeline::engine
