#include "engine/inputs/open_input.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "feeds/io/input/own_protocol.hpp"
#include "feeds/text/taq/taq_reader.hpp"

namespace tapeline::engine {
namespace {

using feeds::Flow;
using Kind = feeds::InputFormat::Kind;

// An input has about three blocks in use, so with hundreds of inputs the blocks are smaller.
std::size_t block_size_for(std::size_t inputs) {
  constexpr std::size_t one_block_each = std::size_t{4} << 20U;
  return std::clamp(std::bit_floor(one_block_each / inputs), std::size_t{16} << 10U,
                    feeds::BlockPool::default_block_size);
}

/// Every long stage of a job reads, so this is the one place to end them all.
class Abandonable final : public feeds::ByteStream {
 public:
  Abandonable(std::unique_ptr<ByteStream> file, const std::atomic<bool>& abandon) noexcept
      : file_(std::move(file)), abandon_(&abandon) {}

  feeds::Read read(std::span<char> buffer) override {
    if (abandon_->load(std::memory_order_relaxed)) {
      throw Abandoned();
    }
    return file_->read(buffer);
  }
  [[nodiscard]] int descriptor() const noexcept override { return file_->descriptor(); }
  [[nodiscard]] bool seek(std::uint64_t offset) noexcept override { return file_->seek(offset); }

 private:
  std::unique_ptr<ByteStream> file_;
  const std::atomic<bool>* abandon_;
};

std::unique_ptr<feeds::ByteStream> open_bytes(const std::string& path, feeds::Hold hold,
                                              std::size_t block_size,
                                              std::atomic<std::uint64_t>* bytes_read,
                                              const std::atomic<bool>* abandon = nullptr) {
  std::unique_ptr<feeds::ByteStream> file = feeds::open_unzipped(path, hold, bytes_read);
  if (abandon != nullptr) {
    file = std::make_unique<Abandonable>(std::move(file), *abandon);
  }
  return feeds::decompressed(std::move(file), feeds::input_name(path), block_size / 2);
}

}  // namespace

OpenInput::OpenInput(const Plan& plan, std::size_t input, std::atomic<std::uint64_t>& bytes_read)
    : spec_(&plan.inputs[input]),
      wants_quotes_(!plan.job.all_kinds().are_trades_alone()),
      about_{spec_->name(), static_cast<std::uint32_t>(input), spec_->feed},
      pool_(block_size_for(plan.inputs.size())) {
  if (spec_->is_live()) {
    format_ = {Kind::live};  // It has no bytes, and its reader opens it.
    return;
  }
  std::unique_ptr<feeds::ByteStream> bytes = open_bytes(
      spec_->path, input < feeds::descriptor_budget() ? feeds::Hold::open : feeds::Hold::reopen,
      pool_.block_size(), &bytes_read, plan.job.abandon);
  if (plan.workers != nullptr) {
    bytes = feeds::decoded_ahead(std::move(bytes), *plan.workers, 4 * pool_.block_size());
  }
  unrecognised_ =
      std::make_unique<feeds::PeekedStream>(std::move(bytes), feeds::FileFormat::longest_head);
}

Flow OpenInput::read_head() {
  while (!format_) {
    const std::optional<feeds::InputFormat> format =
        spec_->encoding ? feeds::InputFormat{}
                        : feeds::recognise(about_, unrecognised_->head(), unrecognised_->ended());
    if (format) {
      adopt(*format);
    } else if (unrecognised_->peek() == Flow::wait) {
      return Flow::wait;
    }
  }
  return table_ ? table_->read_head() : Flow::data;
}

void OpenInput::assume_table() {
  if (!format_) {
    adopt({});
  }
}

void OpenInput::adopt(feeds::InputFormat format) {
  format_ = format;
  if (format.kind == Kind::table) {
    table_.emplace(name(), feeds::transcoded(std::move(unrecognised_), name(), spec_->encoding),
                   pool_, spec_->table);
  } else {
    bytes_.emplace(std::move(unrecognised_), pool_);
  }
}

int OpenInput::descriptor() const noexcept {
  if (!format_) {
    return unrecognised_->descriptor();
  }
  if (spec_->is_live()) {
    return -1;
  }
  return table_ ? table_->cursor().descriptor() : bytes_->stream().descriptor();
}

bool OpenInput::is_taq() const {
  const std::optional<std::string>& feed = about_.options.feed;
  return table_ && (feed ? feed == "taq"
                         : table_->has_head() &&
                               (feeds::is_taq(table_->head()) ||
                                (wants_quotes_ && feeds::is_taq_of_quotes(table_->head()))));
}

std::string OpenInput::description() const {
  if (format_->file != nullptr) {
    return std::string(format_->file->description);
  }
  if (is_capture() || spec_->is_live()) {
    return is_capture() ? "packet capture" : "live feed";
  }
  return is_taq() ? "Daily TAQ" : "text table";
}

std::vector<Diagnostic> OpenInput::notes() const {
  std::vector<Diagnostic> all = about_.findings.notes();
  if (table_) {
    std::ranges::move(table_->notes(), std::back_inserter(all));
    if (!table_->has_head() && !table_->cursor().loss()) {
      all.emplace_back("the input is empty.");
    }
  }
  return all;
}

std::vector<Diagnostic> OpenInput::losses() const {
  std::vector<Diagnostic> all = about_.losses();
  if (std::optional<Diagnostic> relayed = about_.relayed.loss()) {
    all.push_back(std::move(*relayed));
  }
  if (about_.options.own_protocol && about_.options.own_protocol->has_met_zero()) {
    all.emplace_back(
        "messages numbered 0 were not read. Add 1 in `split`, or set `numbered` to false.");
  }
  for (Diagnostic& loss : all) {
    loss.input = name();
  }
  if (std::optional<Diagnostic> cut_off = table_ ? table_->cursor().loss() : std::nullopt) {
    all.push_back(std::move(*cut_off));
  }
  return all;
}

std::unique_ptr<feeds::ByteStream> OpenInput::reopen_text() const {
  return feeds::transcoded(open_bytes(spec_->path, feeds::Hold::open, pool_.block_size(), nullptr),
                           name(), spec_->encoding);
}

void OpenInput::send_bad_records_to(const feeds::FeedInput::Reject& reject) {
  about_.reject = reject;
  if (table_) {
    table_->send_bad_rows_to(reject);
  }
}

// Damaged compressed data yields wrong text long before its checksum fails.
std::string OpenInput::rule_out_damage(const feeds::ContentError& error) {
  if (!format_ || spec_->is_live() || std::ranges::count(error.inputs(), name()) == 0 ||
      bytes().stream().verify()) {
    return {};
  }
  return " The compressed data of " + name() +
         " could not be checked and may be damaged; test it with gzip -t or zstd -t.";
}

}  // namespace tapeline::engine
