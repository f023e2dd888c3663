#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>

#include <tapeline/feeds/workers.hpp>

namespace tapeline::feeds {

class SpillFile;

/// What all the sorters of one merge share: a budget of memory, room on disk, and the workers.
///
/// Each sorter has working memory of its own, so none ever waits for another. The rest of the
/// budget is lent, first come first served, to keep sorted runs off the disk.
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
  SortSpace(const SortSpace&) = delete;
  SortSpace& operator=(const SortSpace&) = delete;
  ~SortSpace();

  /// How many records the sorters of whole inputs have read, and how many they have given.
  [[nodiscard]] std::uint64_t records_stored() const noexcept;
  [[nodiscard]] std::uint64_t records_given() const noexcept;
  [[nodiscard]] std::uint64_t bytes_spilled() const noexcept;

  // The rest is for the sorters.

  /// One input's even part of the budget.
  [[nodiscard]] std::size_t share() const noexcept { return share_; }
  /// What a sorter of a whole input may use without asking. It is at least a few KiB.
  [[nodiscard]] std::size_t working_memory() const noexcept { return working_memory_; }
  [[nodiscard]] bool try_borrow(std::size_t bytes) noexcept;
  void give_back(std::size_t bytes) noexcept;

  [[nodiscard]] Workers& workers() const noexcept { return *workers_; }
  [[nodiscard]] SpillFile& spill_file() const noexcept { return *spill_file_; }
  void count_stored(std::uint64_t records) noexcept;
  void count_given(std::uint64_t records) noexcept;

 private:
  Workers* workers_;
  std::size_t share_;
  std::size_t working_memory_;
  std::unique_ptr<SpillFile> spill_file_;
  std::atomic<std::size_t> lendable_;
  std::atomic<std::uint64_t> records_stored_{0};
  std::atomic<std::uint64_t> records_given_{0};
};

}  // namespace tapeline::feeds
