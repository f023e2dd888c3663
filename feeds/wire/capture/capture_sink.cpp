#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/bytes/digest.hpp"
#include "feeds/io/bytes/text_buffer.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/row_release.hpp"
#include "feeds/wire/capture/link_types.hpp"
#include "feeds/wire/capture/packet_encoding.hpp"
#include "feeds/wire/capture/packet_rows.hpp"

namespace tapeline::feeds {
namespace {

using Rows = std::span<const Item<Row>>;
using Format = CaptureOutput::Format;

// Large enough to hide the system call, and small enough to stay in L2.
constexpr std::size_t buffer_size = std::size_t{128} << 10U;
// The longest that a packet waits for others to share its write.
constexpr std::chrono::milliseconds linger{1};
// A frame was last written by another core. This many rows cover the wait for it.
constexpr std::size_t prefetch_distance = 8;

constexpr std::uint32_t not_met = std::numeric_limits<std::uint32_t>::max();
constexpr std::uint64_t end_of_pcap_time = (std::uint64_t{1} << 32U) * nanoseconds_per_second;
constexpr std::uint64_t end_of_pcapng_time = std::uint64_t{1} << 63U;

void prefetch_frame(const Row& row) noexcept {
  __builtin_prefetch(row.bytes);
  __builtin_prefetch(row.bytes + cache_line);
  __builtin_prefetch(row.bytes + row.size);
}

/// Every packet is put as a pcap record, which is what the digest covers, and as a pcapng block too
/// if an output wants that.
class CaptureSink final : public Sink<Row> {
 public:
  CaptureSink(std::vector<CaptureOutput> outputs, const InterfaceTable& interfaces,
              bool with_digest)
      : outputs_(std::move(outputs)),
        interfaces_(&interfaces),
        with_digest_(with_digest),
        pcap_output_(first_output(Format::pcap)),
        writes_pcapng_(first_output(Format::pcapng) != nullptr),
        records_(buffer_size),
        blocks_(writes_pcapng_ ? buffer_size : 0) {}

  void open(const Context& context) override {
    rows_written_ = &context.counter("rows_written");
    final_digest_ = &context.counter("digest");
  }

  std::size_t push(Rows batch) override {
    for (const Item<Row>& item : batch.first(std::min(batch.size(), prefetch_distance))) {
      prefetch_frame(item.value);
    }
    Rows left = batch;
    try {
      while (!left.empty()) {
        prepare_for(left.front().value);
        left = left.subspan(writes_pcapng_ ? take_rows<true>(left) : take_rows<false>(left));
      }
    } catch (...) {
      abandon(left, releasers_);
      throw;
    }
    return batch.size();
  }

  Step poll(std::chrono::nanoseconds now) override {
    if (now >= flush_at_) {
      release_held(releasers_);
      flush();
    } else if (buffered_rows_ > 0) {
      flush_at_ = std::min(flush_at_, now + linger);
    }
    return {.deadline = flush_at_};
  }

  bool finish() override {
    release_held(releasers_);
    if (!first_) {
      // Some tools refuse a capture with no interface.
      describe({.interface = {.link_type = link_types::ethernet}, .input = {}});
    }
    flush();
    for (const CaptureOutput& output : outputs_) {
      output.bytes->finish();
    }
    final_digest_->set(with_digest_ ? digest_.value() : 0);
    return true;
  }

 private:
  [[nodiscard]] const CaptureOutput* first_output(Format format) const noexcept {
    const auto found = std::ranges::find(outputs_, format, &CaptureOutput::format);
    return found == outputs_.end() ? nullptr : &*found;
  }
  [[nodiscard]] std::uint64_t end_of_time() const noexcept {
    return pcap_output_ != nullptr ? end_of_pcap_time : end_of_pcapng_time;
  }

  /// Does all that can fail, so that take_rows() is sure to take this row.
  void prepare_for(const Row& row) {
    if (static_cast<std::uint64_t>(row.key) >= end_of_time()) [[unlikely]] {
      throw time_cannot_be_held(row);
    }
    if (row.group >= numbers_.size() || numbers_[row.group] == not_met) [[unlikely]] {
      numbers_.resize(std::max(numbers_.size(), std::size_t{row.group} + 1), not_met);
      numbers_[row.group] = describe(interfaces_->at(row.group));
    }
    const std::size_t needed = row.size + longest_packet_wrapping;
    if (records_.spare() < needed || (writes_pcapng_ && blocks_.spare() < needed)) [[unlikely]] {
      flush();
      static_cast<void>(records_.room(needed));
      static_cast<void>(blocks_.room(writes_pcapng_ ? needed : 0));
    }
  }

  /// Takes rows up to the first that needs prepare_for().
  template <bool with_pcapng>
  std::size_t take_rows(Rows rows) {
    // These are locals because a store through a char* would make the compiler reload members.
    char* record = records_.room(0).data();
    char* block = blocks_.room(0).data();
    const char* const records_end = record + records_.spare();
    const char* const blocks_end = block + blocks_.spare();
    const std::span<const std::uint32_t> numbers = numbers_;
    const std::uint64_t too_late = end_of_time();

    std::size_t count = 0;
    for (; count < rows.size(); ++count) {
      const Row row = rows[count].value;
      const auto needed = static_cast<std::ptrdiff_t>(row.size + longest_packet_wrapping);
      if (records_end - record < needed || (with_pcapng && blocks_end - block < needed) ||
          static_cast<std::uint64_t>(row.key) >= too_late || row.group >= numbers.size() ||
          numbers[row.group] == not_met) [[unlikely]] {
        break;
      }
      if (count + prefetch_distance < rows.size()) {
        prefetch_frame(rows[count + prefetch_distance].value);
      }
      record = put_pcap_record(record, row);
      if constexpr (with_pcapng) {
        block = put_pcapng_block(block, row, numbers[row.group]);
      }
      releasers_[row.input % releasers_.size()].release(row.block);
    }
    records_.keep(record);
    blocks_.keep(block);
    buffered_rows_ += count;
    return count;
  }

  /// Returns the interface's number in the output.
  std::uint32_t describe(InterfaceTable::Entry entry) {
    if (first_ && pcap_output_ != nullptr &&
        entry.interface.link_type != first_->interface.link_type) {
      throw mixed_link_types(entry);
    }
    if (writes_pcapng_) {
      const std::string text =
          (first_ ? "" : pcapng_section_header()) + pcapng_interface_block(entry.interface);
      blocks_.keep(put_text(blocks_.room(text.size()).data(), text));
    }
    if (!first_) {
      pcap_header_ = pcap_file_header(entry.interface.link_type);
      first_ = std::move(entry);
    }
    return described_++;
  }

  void flush() {
    if (with_digest_) {
      digest_.add(records_.text());
    }
    for (const CaptureOutput& output : outputs_) {
      if (output.format == Format::pcap && !pcap_header_.empty()) {
        output.bytes->write(pcap_header_);
      }
      output.bytes->write(output.format == Format::pcap ? records_.text() : blocks_.text());
    }
    rows_written_->add(std::exchange(buffered_rows_, 0));
    pcap_header_.clear();
    records_.clear();
    blocks_.clear();
    flush_at_ = std::chrono::nanoseconds::max();
  }

  [[nodiscard, gnu::cold]] FeedError mixed_link_types(const InterfaceTable::Entry& other) const {
    return FeedError{pcap_output_->name,
                     fmt::format("a pcap file has one link type, but {} has {} packets and {} has "
                                 "{} packets. Write to a .pcapng file, which can hold both.",
                                 first_->input, link_type_name(first_->interface.link_type),
                                 other.input, link_type_name(other.interface.link_type))};
  }

  [[nodiscard, gnu::cold]] FeedError time_cannot_be_held(const Row& row) const {
    const std::string input = interfaces_->at(row.group).input;
    if (row.key < 0) {
      return FeedError{input, at_byte(row.line),
                       "this packet's time is before 1970, which a capture cannot be written with. "
                       "Move it with clock_offset=, or leave it out with <<from>>."};
    }
    return FeedError{
        input, at_byte(row.line),
        fmt::format("this packet's time is after February 2106, which the pcap file {} cannot "
                    "hold. Write to a .pcapng file, or leave it out with <<to>>.",
                    pcap_output_->name)};
  }

  std::vector<CaptureOutput> outputs_;
  const InterfaceTable* interfaces_;
  bool with_digest_;
  const CaptureOutput* pcap_output_;
  bool writes_pcapng_;

  std::optional<InterfaceTable::Entry> first_;
  std::vector<std::uint32_t> numbers_;  // By group, in order of first use.
  std::uint32_t described_ = 0;

  std::string pcap_header_;  // Until it is written.
  TextBuffer records_;
  TextBuffer blocks_;
  std::size_t buffered_rows_ = 0;
  std::chrono::nanoseconds flush_at_ = std::chrono::nanoseconds::max();
  std::array<BlockReleaser, 64> releasers_;  // By input, whose rows come in runs by block.

  Digest digest_;
  Counter* rows_written_ = nullptr;
  Counter* final_digest_ = nullptr;
};

}  // namespace

std::unique_ptr<Sink<Row>> make_capture_sink(std::vector<CaptureOutput> outputs,
                                             const InterfaceTable& interfaces, bool with_digest) {
  return std::make_unique<CaptureSink>(std::move(outputs), interfaces, with_digest);
}

}  // namespace tapeline::feeds
