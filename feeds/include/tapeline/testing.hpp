#pragma once

// Drives one decoder or one operator alone, on the calling thread, with no file, socket or clock.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/detail/output_control.hpp>
#include <tapeline/core/names.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/feeds/protocol.hpp>

namespace tapeline::testing {

/// One stream of a protocol, whose first session has just begun.
class DecoderDriver {
 public:
  explicit DecoderDriver(FeedProtocol protocol);
  /// A built-in protocol, by its word for feed=. Throws std::invalid_argument if there is none.
  explicit DecoderDriver(std::string_view feed);
  DecoderDriver(const DecoderDriver&) = delete;
  DecoderDriver& operator=(const DecoderDriver&) = delete;
  ~DecoderDriver();

  /// Decodes the messages as one packet, and returns its trades. Messages are numbered from 1.
  std::vector<Trade> send(const std::vector<std::string>& messages,
                          std::optional<std::int64_t> received = {});
  /// The same for a datagram, under its own numbers. Throws std::invalid_argument if the protocol's
  /// `split` refuses it.
  std::vector<Trade> send_datagram(std::string_view datagram,
                                   std::optional<std::int64_t> received = {});
  /// Skips that many numbers, as a gap does.
  void lose(std::uint64_t messages);

  [[nodiscard]] const NameTable& names() const noexcept;
  /// The cause of each message that was rejected.
  [[nodiscard]] const std::vector<std::string>& rejections() const noexcept;
  [[nodiscard]] std::uint64_t filtered() const noexcept;
  /// The latest promise of FeedMessage::advance().
  [[nodiscard]] std::optional<std::int64_t> progress() const noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// An operator with one input. Each call offers it something until it is taken, and returns the
/// records that came out. Throws std::logic_error if the operator does nothing with an offer.
template <class In, class Out = In>
class OperatorDriver {
 public:
  /// A small `room` shows how the operator bears a full output. The operator must outlive it.
  explicit OperatorDriver(Operator<In, Out>& driven, std::size_t room = 1024)
      : ring_(room), driven_(&driven), reader_(ring_), output_(ring_) {
    driven.open({"driven", &counters_});
  }

  /// Control records, such as losses, go to control() as they do in a graph.
  std::vector<Out> push(const std::vector<In>& records) {
    const std::vector<Item<In>> items(records.begin(), records.end());
    std::span<const Item<In>> rest(items);
    const auto is_control = [](const Item<In>& item) {
      return RecordTraits<In>::is_control(item.value);
    };
    std::vector<Out> results;
    while (!rest.empty()) {
      offer(results, [&] {
        const std::span batch(rest.begin(), std::ranges::find_if(rest, is_control));
        const std::size_t taken = batch.empty()
                                      ? std::size_t{driven_->control(0, rest.front(), output_)}
                                      : driven_->push(0, batch, output_);
        rest = rest.subspan(taken);
        return taken > 0;
      });
    }
    return results;
  }
  std::vector<Out> progress(Mark mark) {
    return results_of([&] { return driven_->progress(0, mark, output_); });
  }
  std::vector<Out> poll(std::chrono::nanoseconds now) {
    return results_of([&] {
      driven_->poll(now, output_);
      return true;
    });
  }
  std::vector<Out> finish() {
    return results_of([&] { return driven_->finish(0, output_); });
  }

  /// The key of each mark that has come out.
  [[nodiscard]] const std::vector<std::int64_t>& marks() const noexcept { return marks_; }
  /// What it has emitted, filtered, rejected and dropped.
  [[nodiscard]] const Ledger& ledger() const noexcept {
    return detail::OutputControl::ledger(output_);
  }
  [[nodiscard]] const CounterRegistry& counters() const noexcept { return counters_; }

 private:
  std::vector<Out> results_of(const auto& call) {
    std::vector<Out> results;
    offer(results, call);
    return results;
  }

  void offer(std::vector<Out>& results, const auto& call) {
    for (bool taken = false; !taken;) {
      const std::uint64_t before = detail::OutputControl::activity(output_);
      taken = call();
      if (!taken && detail::OutputControl::activity(output_) == before) {
        throw std::logic_error("the operator took nothing and gave nothing, with an empty output");
      }
      for (const Item<Out>* item = nullptr; (item = reader_.peek()) != nullptr; reader_.pop()) {
        if (item->stamp.kind() == ItemKind::record) {
          results.push_back(item->value);
        } else {
          marks_.push_back(detail::read_mark(*item).key);
        }
      }
    }
  }

  detail::Ring<Out> ring_;
  Operator<In, Out>* driven_;
  CounterRegistry counters_;
  detail::RingReader<Out> reader_;
  Output<Out> output_;
  std::vector<std::int64_t> marks_;
};

}  // namespace tapeline::testing
