#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <tapeline/core/operator.hpp>

#include "feeds/io/input/input_reader.hpp"
#include "feeds/io/sorter/sorter.hpp"

namespace tapeline::feeds {

/// Disorder, and the port that has it.
class UnsortedPort : public Disorder {
 public:
  UnsortedPort(const Disorder& disorder, std::uint32_t port) noexcept
      : Disorder(disorder), port_(port) {}

  [[nodiscard]] std::uint32_t port() const noexcept { return port_; }

 private:
  std::uint32_t port_;
};

/// Emits the records of some inputs, one input after another.
template <class T>
class InputSource final : public Source<T> {
 public:
  /// What it points to must outlive the graph.
  struct Part {
    std::uint32_t port = 0;
    InputReader<T>* reader = nullptr;
    Sorter<T>* sorter = nullptr;  ///< Without one, records keep the order they were written in.
  };

  explicit InputSource(std::vector<Part> parts) noexcept : parts_(std::move(parts)) {}

  Step poll(std::chrono::nanoseconds now, Output<T>& output) override {
    std::size_t work = 0;
    for (const std::size_t room = output.room(); current_ < parts_.size();) {
      const Part& part = parts_[current_];
      const int pipe = part.reader->descriptor();
      if (pipe < 0) {
        // All of a file is there from the start, so it is waited for right up to its end.
        declare_backlog(output, std::chrono::nanoseconds::min());
      }
      if (work == room) {
        return {.work = work};
      }
      const auto [records, flow] = take(part, room - work);
      count_left_out(part.reader->tally(), output);
      if (flow == Flow::wait) {
        output.clear_backlog();
        backlogged_ = false;
        return {.work = work, .descriptor = pipe};
      }
      if (flow == Flow::end) {
        ++current_;
        counted_ = {};
      }
      declare_backlog(output, now);
      for (const T& record : records) {
        output.emit(record);
      }
      work += records.size();
    }
    return {.work = work, .done = true};
  }

 private:
  static typename Sorter<T>::Batch take(const Part& part, std::size_t most) {
    if (part.sorter == nullptr) {
      // Shared by the sources of a thread, so that it stays in cache and is not cleared each time.
      static thread_local std::array<T, 256> batch;
      const Read got = part.reader->read(std::span(batch).first(std::min(most, batch.size())));
      return {std::span(batch).first(got.size), got.flow};
    }
    try {
      return part.sorter->take(most);
    } catch (const Disorder& disorder) {
      throw UnsortedPort(disorder, part.port);
    }
  }

  void count_left_out(const Tally& tally, Output<T>& output) noexcept {
    output.count_filtered(tally.filtered - counted_.filtered);
    output.count_rejected(tally.rejected - counted_.rejected);
    counted_ = tally;
  }

  // A backlog keeps the time at which it began until it is cleared.
  void declare_backlog(Output<T>& output, std::chrono::nanoseconds since) noexcept {
    if (!std::exchange(backlogged_, true)) {
      output.declare_backlog(since);
    }
  }

  std::vector<Part> parts_;
  std::size_t current_ = 0;
  Tally counted_;
  bool backlogged_ = false;
};

}  // namespace tapeline::feeds
