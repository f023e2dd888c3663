#include "feeds/outputs/shm/reader_locks.hpp"

#include <random>

namespace tapeline::feeds::shm {
namespace {

constexpr std::uint64_t region = SharedFile::writers_extent;
constexpr std::uint64_t seats_at = 3 * region;

constexpr std::uint64_t base_of(Ring ring) noexcept {
  return ring == Ring::trades ? region : 2 * region;
}

// The kernel names one lock at a time, and any one.
std::size_t seats_between(const SharedFile& file, std::uint64_t first, std::uint64_t end) noexcept {
  const std::optional<std::uint64_t> seat =
      first < end ? file.reader_within(first, end - first) : std::nullopt;
  if (!seat || *seat < first) {
    return 0;
  }
  return 1 + seats_between(file, first, *seat) + seats_between(file, *seat + 1, end);
}

}  // namespace

Unread::Unread(const SharedFile& file, Ring ring, std::uint64_t slots)
    : file_(&file), base_(base_of(ring)), step_(std::max<std::uint64_t>(step_of(slots), 1)) {
  file.hold(base_, region);
}

bool is_unread_below(const SharedFile& file, Ring ring, std::uint64_t end) noexcept {
  return end > 0 && file.reader_within(base_of(ring), end);
}

void take_seat(const SharedFile& file) {
  std::random_device chance;
  file.hold(seats_at + std::uniform_int_distribution<std::uint64_t>(0, region - 1)(chance), 1);
}

std::size_t seats_taken(const SharedFile& file) noexcept {
  return seats_between(file, seats_at, seats_at + region);
}

}  // namespace tapeline::feeds::shm
