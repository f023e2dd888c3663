#include "feeds/wire/capture/capture_reader.hpp"

#include <optional>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/wire/capture/section.hpp"

namespace tapeline::feeds {
namespace {

/// Follows a capture from section to section, and past damage.
class Reader final : public CaptureReader {
 public:
  Reader(FeedInput& input, ByteWindow& window)
      : input_(&input), window_(&window), inventory_(input.findings) {
    if (!window.bytes().empty()) {
      inventory_.add_format(window.bytes().starts_with('\x0a') ? "pcapng" : "pcap");
    }
  }

  // The window is never extended once there are packets, so all of one read are in its block.
  Read read(std::span<CapturedPacket> packets) override {
    for (bool paused = false; !finished_;) {
      const Unread::Rest to_come = paused ? Unread::Rest::paused : Unread::Rest::coming;
      const Unread unread{window_->bytes(), offset_,
                          window_->ended() ? Unread::Rest::none : to_come};
      const std::optional<std::size_t> count = advance(unread, packets);
      if (count.value_or(0) > 0) {
        return {*count, Flow::data};
      }
      if (count) {
        continue;
      }
      if (unread.is_all()) {
        finish();
      } else if (paused) {
        return {0, Flow::wait};
      } else {
        paused = window_->extend() == Flow::wait;
      }
    }
    return {0, Flow::end};
  }

  [[nodiscard]] std::string description() const override { return inventory_.description(); }
  [[nodiscard]] std::string passed_over() const override { return inventory_.passed_over(); }

 private:
  /// A run of bytes that could not be read. It ends at the next thing that can.
  struct Skip {
    std::uint64_t from = 0;
    std::string_view cause;
  };

  /// Takes one step, and returns how many packets it gave; or nothing if it needs more bytes.
  std::optional<std::size_t> advance(const Unread& unread, std::span<CapturedPacket> packets) {
    if (section_ == nullptr) {
      return read_first_header(unread);
    }
    if (unread.bytes.empty()) {
      return std::nullopt;
    }
    if (searching_) {
      return search(unread);
    }
    switch (unread.begins_capture()) {
      case Likeness::yes:
        begin_section(read_file_header(unread.bytes));
        return 0;
      case Likeness::needs_more:
        return std::nullopt;
      case Likeness::no:
        break;
    }
    return accept(section_->scan(unread, packets), unread);
  }

  std::optional<std::size_t> accept(const Scan& scan, const Unread& unread) {
    if (scan.kind == Scan::Kind::read) {
      end_skip();
      consume(scan.size);
      return scan.packets;
    }
    if (scan.kind == Scan::Kind::incomplete) {
      if (!unread.is_all()) {
        return std::nullopt;
      }
      // The input was cut off, unless records turn up in what this one claims as its own.
      cut_off_at_ = offset_;
      cut_off_in_ = recognise_capture(unread.bytes) == Likeness::yes ? "file header"
                                                                     : section_->record_word();
    }
    if (!skip_) {
      skip_ = {offset_, cut_off_at_ ? "a record runs past the end of the input" : scan.cause};
    }
    searching_ = scan.kind != Scan::Kind::unusable;
    consume(searching_ ? 1 : scan.size);
    return 0;
  }

  std::optional<std::size_t> search(const Unread& unread) {
    const Section::Found found = section_->find_foothold(unread, unread.bytes.size());
    consume(found.position);
    if (found.likeness != Likeness::yes) {
      return std::nullopt;
    }
    searching_ = false;
    cut_off_at_.reset();
    return 0;
  }

  std::optional<std::size_t> read_first_header(const Unread& unread) {
    const FileHeader header = read_file_header(unread.bytes);
    if (header.likeness == Likeness::yes) {
      begin_section(header);
      return 0;
    }
    if (header.likeness == Likeness::no) {
      throw ContentError(
          fmt::format("{}: byte 0: {}. The file is damaged or is not a capture; copy "
                      "it again, in binary mode.",
                      input_->name, header.fault),
          {input_->name});
    }
    if (unread.is_all()) {
      throw ContentError(fmt::format("{}: byte {}: the input ends inside the capture's header, so "
                                     "it holds no packets. Copy the file again.",
                                     input_->name, unread.bytes.size()),
                         {input_->name});
    }
    return std::nullopt;
  }

  void begin_section(const FileHeader& header) {
    end_skip();
    inventory_.add_format(header.is_pcapng() ? "pcapng" : "pcap");
    section_ = header.is_pcapng() ? open_pcapng_section(header, inventory_)
                                  : open_pcap_section(header, inventory_);
    consume(header.fields.bytes.size());
  }

  void end_skip() {
    if (skip_) [[unlikely]] {
      report_skip(offset_);
    }
  }

  [[gnu::cold]] void report_skip(std::uint64_t end) {
    if (end > skip_->from) {
      input_->findings.loss(
          at_byte(skip_->from),
          fmt::format("{}, so all up to byte {} was skipped, and any packets there are lost. Copy "
                      "the file again, or pass <<allow-loss>> to accept the rest.",
                      skip_->cause, end));
    }
    skip_.reset();
  }

  void finish() {
    finished_ = true;
    if (skip_) {
      report_skip(cut_off_at_.value_or(offset_));
    }
    if (cut_off_at_) {
      input_->findings.cut_off(*cut_off_at_, cut_off_in_);
    }
    if (const std::optional<std::uint64_t> end = window_->stream().cut_off_at()) {
      input_->findings.compression_cut_off(*end);
    }
  }

  void consume(std::size_t size) noexcept {
    window_->consume(size);
    offset_ += size;
  }

  FeedInput* input_;
  ByteWindow* window_;
  Inventory inventory_;
  std::unique_ptr<Section> section_;
  std::uint64_t offset_ = 0;
  std::optional<Skip> skip_;
  std::optional<std::uint64_t> cut_off_at_;
  std::string_view cut_off_in_;
  bool searching_ = false;  // It does not know where the next record begins.
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<CaptureReader> open_capture(FeedInput& input, ByteWindow& bytes) {
  return std::make_unique<Reader>(input, bytes);
}

}  // namespace tapeline::feeds
