#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/merge_options.hpp>
#include <tapeline/core/record_traits.hpp>

#include "simulation/seeds.hpp"

namespace tapeline::simulation {

using std::chrono::nanoseconds;

struct Record {
  std::int64_t key = 0;
  std::int64_t received = 0;
  std::array<char, 8> key_bytes{};  // The key as text with the same order.
  std::uint32_t port = 0;
  std::uint32_t number = 0;
  std::uint32_t group = 0;
  bool is_mark = false;
  bool late = false;
  bool bad_time = false;

  [[nodiscard]] std::string_view text() const { return {key_bytes.data(), key_bytes.size()}; }
  friend bool operator==(const Record&, const Record&) = default;
};

std::string describe(const Record& record);

/// What a feed tells the merge about input that it has not pushed yet.
enum class Backlog : std::uint8_t { undeclared, declared, file };

struct Feed {
  std::vector<Record> items;  // Each can be pushed once the clock has reached its receive time.
  nanoseconds closes_at{};
  Backlog backlog = Backlog::undeclared;
};

/// Everything about a run that its seed decides before it starts.
struct Scenario {
  MergeOptions options;
  bool grouped = false;
  bool timed = false;
  bool text_keys = false;
  bool tight_buffer = false;
  std::vector<Feed> feeds;
  std::size_t width = 0;          // Of the region behind the merge; 0 for none.
  std::size_t edge_capacity = 1;  // Of every edge but the merge's inputs.
  std::size_t largest_push = 1;
  std::size_t stall_odds = 0;
  nanoseconds tick{};
};

Scenario make_scenario(Random& random);
std::string describe(const Scenario& scenario);

/// What the channels of the region keep. Whole channels go empty at some widths.
inline bool is_kept(const Record& record) { return record.number % 4 != 0 && record.port != 1; }

}  // namespace tapeline::simulation

template <>
struct tapeline::RecordTraits<tapeline::simulation::Record>
    : DefaultRecordTraits<simulation::Record> {
  static void flag(simulation::Record& record, Origin origin) noexcept {
    record.late = origin.late;
    record.bad_time = origin.bad_time;
  }
};
