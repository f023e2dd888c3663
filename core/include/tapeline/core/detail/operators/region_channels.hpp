#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/item.hpp>

namespace tapeline::detail {

/// The writing ends of a parallel region's channels, whatever the style that picks among them.
///
/// Records and marks are numbered from 1, and the rejoin puts them back in that order. It can
/// release a number only when every other channel is known to be past it, so a channel that was
/// passed over is told with a skip. That is also why full rings cannot deadlock: the channel that
/// the rejoin waits for is empty, so it has room for the skip that ends the wait.
template <class T>
class RegionChannels {
 public:
  explicit RegionChannels(std::span<Ring<T>* const> rings) {
    channels_.reserve(rings.size());
    for (Ring<T>* ring : rings) {
      channels_.push_back({RingWriter<T>(*ring)});
    }
  }

  [[nodiscard]] std::size_t width() const noexcept { return channels_.size(); }

  /// False if that channel is full.
  [[nodiscard]] bool try_send(std::size_t channel, const T& record) noexcept {
    Channel& target = channels_[channel];
    if (target.writer.room() == 0) [[unlikely]] {
      return false;
    }
    target.knows = next_ordinal_++;
    target.writer.push(record, target.knows);
    return true;
  }

  /// Sends a mark to every channel or, if one is full, to none.
  [[nodiscard]] bool try_mark(Mark mark) noexcept {
    if (std::ranges::any_of(channels_, [](Channel& each) { return each.writer.room() == 0; })) {
      return false;
    }
    for (Channel& channel : channels_) {
      channel.writer.push_mark(mark, next_ordinal_);
      channel.knows = next_ordinal_;
    }
    ++next_ordinal_;
    return true;
  }

  /// Tells the next number to each channel that does not know it and has room, and returns how
  /// many were told. Call it whenever sending stops, and on every poll after that.
  std::size_t send_skips() noexcept {
    if (known_to_all_ == next_ordinal_) {
      return 0;
    }
    std::size_t told = 0;
    bool all_know = true;
    for (Channel& channel : channels_) {
      if (channel.knows < next_ordinal_ && channel.writer.room() > 0) {
        channel.writer.push_skip(next_ordinal_);
        channel.knows = next_ordinal_;
        ++told;
      }
      all_know = all_know && channel.knows == next_ordinal_;
    }
    if (all_know) {
      known_to_all_ = next_ordinal_;
    }
    return told;
  }

  void declare_backlog(std::chrono::nanoseconds oldest) noexcept {
    if (oldest != backlog_) {
      backlog_ = oldest;
      for (Channel& channel : channels_) {
        channel.writer.declare_backlog(oldest);
      }
    }
  }

  void close() noexcept {
    for (Channel& channel : channels_) {
      channel.writer.close();
    }
    declare_backlog(no_backlog);
  }

 private:
  struct alignas(cache_line) Channel {
    RingWriter<T> writer;
    /// Its reader can tell that no ordinal below this will follow.
    std::uint64_t knows = 1;
  };

  std::vector<Channel> channels_;
  std::uint64_t next_ordinal_ = 1;
  std::uint64_t known_to_all_ = 1;
  std::chrono::nanoseconds backlog_ = no_backlog;
};

}  // namespace tapeline::detail
