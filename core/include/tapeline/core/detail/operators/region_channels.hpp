#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/item.hpp>
#include <tapeline/core/record_traits.hpp>

namespace tapeline::detail {

/// The writing ends of a parallel region: for each of its inputs, a lane of one ring a channel.
///
/// Records and marks are numbered from 1, and the rejoin puts them back in that order. It can
/// release a number only when every other channel is known to be past it, so a channel that was
/// passed over is told with a skip. That is also why full rings cannot deadlock: the channel that
/// the rejoin waits for is empty, so it has room for the skip that ends the wait.
template <class T>
class RegionChannels {
  struct alignas(cache_line) Channel {
    RingWriter<T> writer;
    /// Its reader can tell that no ordinal below this will follow.
    std::uint64_t knows = 1;
  };

 public:
  /// One input's rings, for a run of sends. The next ordinal stays in a register meanwhile.
  class Lane {
   public:
    Lane(const Lane&) = delete;
    Lane& operator=(const Lane&) = delete;
    ~Lane() { *home_ = ordinal_; }

    [[nodiscard]] std::size_t width() const noexcept { return channels_.size(); }

    /// False if that channel is full.
    [[nodiscard]] bool try_send(std::size_t channel, const T& record) noexcept {
      Channel& target = channels_[channel];
      if (!target.writer.has_room()) [[unlikely]] {
        return false;
      }
      target.knows = ordinal_;
      target.writer.push(record, ordinal_++);
      return true;
    }

    /// These send to every channel or, if one is full, to none.
    [[nodiscard]] bool try_broadcast(const T& record) noexcept {
      if (!all_have_room()) {
        return false;
      }
      RecordTraits<T>::share(record, width() - 1);
      send_to_all([&](RingWriter<T>& writer) { writer.push(record, ordinal_); });
      return true;
    }
    [[nodiscard]] bool try_mark(Mark mark) noexcept {
      if (!all_have_room()) {
        return false;
      }
      send_to_all([&](RingWriter<T>& writer) { writer.push_mark(mark, ordinal_); });
      return true;
    }

   private:
    friend class RegionChannels;
    Lane(std::span<Channel> channels, std::uint64_t& ordinal) noexcept
        : channels_(channels), ordinal_(ordinal), home_(&ordinal) {}

    [[nodiscard]] bool all_have_room() noexcept {
      return std::ranges::all_of(channels_, [](Channel& each) { return each.writer.has_room(); });
    }
    void send_to_all(const auto& send) noexcept {
      for (Channel& channel : channels_) {
        send(channel.writer);
        channel.knows = ordinal_;
      }
      ++ordinal_;
    }

    std::span<Channel> channels_;
    std::uint64_t ordinal_;
    std::uint64_t* home_;
  };

  /// The rings are lane by lane.
  explicit RegionChannels(std::span<Ring<T>* const> rings, std::size_t lanes = 1)
      : width_(rings.size() / lanes) {
    channels_.reserve(rings.size());
    for (Ring<T>* ring : rings) {
      channels_.push_back({RingWriter<T>(*ring)});
    }
  }

  [[nodiscard]] std::size_t width() const noexcept { return width_; }
  /// One at a time.
  [[nodiscard]] Lane lane(std::size_t input) noexcept {
    return {std::span(channels_).subspan(input * width_, width_), next_ordinal_};
  }

  /// Nothing more will be sent. The skips that follow tell each node when it has drained.
  void pause() noexcept { next_ordinal_ = Stamp::pause_ordinal; }

  /// Tells the next number to each channel that does not know it and has room, and returns how
  /// many were told. Call it whenever sending stops, and on every poll after that.
  std::size_t send_skips() noexcept {
    if (known_to_all_ == next_ordinal_) {
      return 0;
    }
    std::size_t told = 0;
    bool all_know = true;
    for (Channel& channel : channels_) {
      if (channel.knows < next_ordinal_ && channel.writer.has_room()) {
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
  std::vector<Channel> channels_;
  std::size_t width_;
  std::uint64_t next_ordinal_ = 1;
  std::uint64_t known_to_all_ = 1;
  std::chrono::nanoseconds backlog_ = no_backlog;
};

}  // namespace tapeline::detail
