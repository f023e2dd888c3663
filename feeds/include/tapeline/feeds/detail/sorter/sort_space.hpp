#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>

#include <tapeline/feeds/detail/workers.hpp>

namespace tapeline::feeds {

/// What all the sorters of one merge share: a budget of memory, room on disk, and the workers.
///
/// Threads: any.
class SortSpace {
 public:
  struct Limits {
    std::size_t memory = std::size_t{256} << 20U;  ///< In bytes, for all sorters together.
    std::size_t inputs = 1;
    std::filesystem::path directory = "/tmp";
  };

  SortSpace(Limits limits, Workers& workers);

  /// How many records the sorters of whole inputs have read, and how many they have given.
  [[nodiscard]] std::uint64_t records_stored() const noexcept;
  [[nodiscard]] std::uint64_t records_given() const noexcept;
  [[nodiscard]] std::uint64_t bytes_spilled() const noexcept;
};

}  // namespace tapeline::feeds
