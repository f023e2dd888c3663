#include "feeds/outputs/tables/text_writer.hpp"

#include <stdexcept>
#include <utility>

namespace tapeline::feeds {
namespace {

class TextWriter final : public BatchWriter {
 public:
  TextWriter(std::unique_ptr<ByteSink> bytes, TableStyle style, Digest* digest)
      : bytes_(std::move(bytes)), style_(style), digest_(digest) {}

  void finish() override {
    write_header();
    is_touched_ = true;  // A compressor writes a frame even around nothing.
    bytes_->finish();
  }
  void stage(Commit& commit) override { bytes_->stage(commit); }

  [[nodiscard]] bool is_private() const noexcept override { return bytes_->is_private(); }
  [[nodiscard]] bool can_rewind() const noexcept override { return !is_touched_ || is_private(); }
  [[nodiscard]] bool can_retry() const noexcept override { return bytes_->can_retry(); }

  void rewind() override {
    if (!can_rewind()) {
      throw std::logic_error("an output cannot take back what its reader may have seen");
    }
    bytes_->rewind();
    syntax_.reset();
    header_.clear();
    is_touched_ = false;
  }

 private:
  // Large enough to hide the system call, and small enough to stay in L2.
  static constexpr std::size_t usual_bytes = std::size_t{128} << 10U;
  static constexpr std::size_t last_line_room = 4096;

  BatchOptions prepare(const RecordSchema& schema) override {
    const bool is_later_loop = syntax_.has_value();
    syntax_.emplace(schema, style_);
    header_ = is_later_loop ? header_ : syntax_->header();
    lines_ = TextBuffer(usual_bytes + last_line_room);
    return limits(schema.batch, {.bytes = usual_bytes, .age = std::chrono::milliseconds(1)});
  }

  void append(Trades trades) override {
    syntax_.value().prevail(prevailing());
    spell(trades);
  }
  void append(Rows rows) override { spell(rows); }
  void append(const Status& /*status*/) override {}

  void spell(auto records) {
    const std::size_t before = lines_.text().size();
    const std::size_t count = syntax_.value().put(records, lines_, before + batch().bytes_left());
    batch().add(count, lines_.text().size() - before);
  }

  void write_batch() override {
    if (lines_.text().empty()) {
      return;
    }
    write_header();
    send(lines_.text());
    if (digest_ != nullptr) {
      digest_->add(lines_.text());
    }
    lines_.clear();
  }

  void end_file() override { write_header(); }
  void begin_file(bool /*is_new_day*/) override { header_ = syntax_.value().header(); }

  void write_header() {
    if (!header_.empty()) {
      send(header_);
      header_.clear();
    }
  }

  void send(std::string_view bytes) {
    is_touched_ = true;  // Set first, since a write that fails may have written a part.
    bytes_->write(bytes);
  }

  std::unique_ptr<ByteSink> bytes_;
  TableStyle style_;
  Digest* digest_;
  std::optional<TableSyntax> syntax_;
  std::string header_;  // Until it is written.
  TextBuffer lines_;
  bool is_touched_ = false;
};

}  // namespace

std::unique_ptr<BatchWriter> make_text_writer(std::unique_ptr<ByteSink> bytes, TableStyle style,
                                              Digest* digest) {
  return std::make_unique<TextWriter>(std::move(bytes), style, digest);
}

}  // namespace tapeline::feeds
