#include "engine/feed_set/sorted_files.hpp"

#include <deque>
#include <optional>
#include <utility>

#include "engine/inputs/input_format.hpp"
#include "feeds/io/bytes/peeked_stream.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/input_source.hpp"
#include "feeds/wire/streams/capture_feed.hpp"

namespace tapeline::feeds {
namespace {

class SortedFiles final : public Source<Trade> {
 public:
  SortedFiles(std::span<FeedInput* const> inputs, const TradeSchema& schema,
              std::chrono::nanoseconds gap_wait, SortSpace::Limits limits, Workers& workers,
              DeduplicationCounts* left_out)
      : space_(std::move(limits), workers) {
    std::vector<Capture> captures;
    for (FeedInput* const input : inputs) {
      const auto [format, is_empty] = open_bytes(*input);
      if (is_empty) {
        input->findings.note("the input is empty.");
      } else if (format.kind == InputFormat::Kind::capture) {
        captures.push_back({input, &bytes_.back()});
      } else if (format.file == nullptr || input->options.own_protocol != nullptr) {
        throw FeedError(input->name +
                        ": byte 0: this is not a capture, or a binary file of a built-in feed. "
                        "Make a .tape of a text table with `tapeline merge`.");
      } else if (inputs.size() > 1) {
        throw FeedError(input->name +
                        ": only captures are read together. Make it a source of its own.");
      } else {
        reader_ = format.file->open({input, &bytes_.back(), &schema});
      }
    }
    if (!reader_ && captures.empty()) {
      return;
    }
    if (!reader_) {
      auto feed = std::make_unique<CaptureFeed>(captures, schema, gap_wait);
      captures_ = feed.get();
      reader_ = std::move(feed);
    }
    sorter_ = make_sorter(*reader_, schema.key, SortPlan::whole, space_);
    if (captures_ != nullptr) {
      sorter_ = with_ties_by_stream(std::move(sorter_), *captures_, schema);
    }
    if (left_out != nullptr) {
      sorter_ = without_duplicates(std::move(sorter_), *schema.names, *left_out);
    }
    source_ = std::make_unique<InputSource<Trade>>(
        std::vector{InputSource<Trade>::Part{0, reader_.get(), sorter_.get()}});
  }

  Step poll(std::chrono::nanoseconds now, Output<Trade>& output) override {
    const Step step = source_ ? source_->poll(now, output) : Step{.done = true};
    if (step.done && captures_ != nullptr) {
      captures_->require_a_feed();
    }
    return step;
  }

 private:
  /// Returns its format, and whether it is empty.
  std::pair<InputFormat, bool> open_bytes(const FeedInput& input) {
    std::unique_ptr<ByteStream> file = open_file(input.name, Hold::open);
    if (file->descriptor() >= 0) {
      throw FeedError(input.name + ": this is a pipe or a device. Give a file.");
    }
    auto stream = std::make_unique<PeekedStream>(
        decompressed(std::move(file), input.name, pool_.block_size() / 2),
        FileFormat::longest_head);
    for (;; stream->peek()) {
      if (const std::optional<InputFormat> format =
              recognise(input, stream->head(), stream->ended())) {
        const bool is_empty = stream->head().empty() && !stream->cut_off_at();
        bytes_.emplace_back(std::move(stream), pool_);
        return {*format, is_empty};
      }
    }
  }

  BlockPool pool_{BlockPool::default_block_size};
  std::deque<ByteWindow> bytes_;
  SortSpace space_;
  std::unique_ptr<InputReader<Trade>> reader_;
  const CaptureFeed* captures_ = nullptr;
  std::unique_ptr<Sorter<Trade>> sorter_;
  std::unique_ptr<Source<Trade>> source_;
};

}  // namespace

std::unique_ptr<Source<Trade>> open_sorted_files(std::span<FeedInput* const> inputs,
                                                 const TradeSchema& schema,
                                                 std::chrono::nanoseconds gap_wait,
                                                 SortSpace::Limits limits, Workers& workers,
                                                 DeduplicationCounts* left_out) {
  return std::make_unique<SortedFiles>(inputs, schema, gap_wait, std::move(limits), workers,
                                       left_out);
}

}  // namespace tapeline::feeds
