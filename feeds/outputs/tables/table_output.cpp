#include "feeds/outputs/tables/table_output.hpp"

#include <array>
#include <stdexcept>
#include <utility>

#include "feeds/outputs/tables/restyler.hpp"
#include "feeds/outputs/tables/spelling.hpp"

namespace tapeline::feeds {

std::string iso_time(std::int64_t nanoseconds) {
  std::array<char, spelling_room(0)> text{};
  return {text.data(), put_iso_time(text.data(), nanoseconds)};
}

TableOutput::TableOutput(std::unique_ptr<ByteSink> bytes, TableStyle style)
    : bytes_(std::move(bytes)), style_(style) {}

TableOutput::~TableOutput() = default;

void TableOutput::begin(std::vector<Column> columns) {
  restyler_ = std::make_unique<Restyler>(std::move(columns), style_);
  header_due_ = true;
}

void TableOutput::write(std::string_view lines) {
  if (!restyler_) {
    throw std::logic_error("an output was given lines before its columns");
  }
  if (!lines.empty()) {
    write_header();
    send(restyler_->restyle(lines));
  }
}

void TableOutput::finish() {
  write_header();
  touched_ = true;  // A compressor writes a frame even around nothing.
  bytes_->finish();
}

void TableOutput::stage(Commit& commit) { bytes_->stage(commit); }

bool TableOutput::can_rewind() const noexcept { return !touched_ || is_private(); }

bool TableOutput::is_private() const noexcept { return bytes_->is_private(); }

void TableOutput::rewind() {
  if (!can_rewind()) {
    throw std::logic_error("an output cannot take back what its reader may have seen");
  }
  bytes_->rewind();
  restyler_.reset();
  header_due_ = false;
  touched_ = false;
}

void TableOutput::write_header() {
  if (std::exchange(header_due_, false)) {
    send(restyler_->header());
  }
}

void TableOutput::send(std::string_view bytes) {
  if (!bytes.empty()) {
    touched_ = true;  // Set first, since a write that fails may have written a part.
    bytes_->write(bytes);
  }
}

}  // namespace tapeline::feeds
