#include <algorithm>
#include <deque>
#include <numeric>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <tapeline/engine/options.hpp>
#include <tapeline/feeds/feed_set.hpp>

#include "engine/inputs/order_check.hpp"
#include "engine/plan/complete_plan.hpp"
#include "engine/plan/live_spec.hpp"
#include "engine/run/input_report.hpp"
#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/live_memory.hpp"
#include "feeds/io/input/own_protocol.hpp"

namespace tapeline {
namespace {

using namespace std::chrono_literals;

void require(bool holds, std::string_view input, std::string_view otherwise) {
  if (!holds) {
    throw std::invalid_argument(fmt::format("{}: {}", input, otherwise));
  }
}

feeds::FeedOptions options_of(const std::string& input, const DecodeOptions& decoding) {
  require(decoding.feed.empty() || !decoding.protocol, input,
          "give a feed or a protocol, not both.");
  require(!decoding.date || decoding.date->ok(), input, "its date is not in the calendar.");
  require(decoding.gap_wait >= 0ns, input, "gap_wait must be 0 or more.");
  feeds::FeedOptions options{.clock_offset = decoding.clock_offset.count(),
                             .native_symbols = decoding.native_symbols};
  if (!decoding.feed.empty()) {
    const std::vector<std::string_view> words = engine::feed_words();
    require(std::ranges::count(words, decoding.feed) > 0, input,
            fmt::format("there is no feed '{}'. Give one of {}.", decoding.feed,
                        fmt::join(words, ", ")));
    options.feed = decoding.feed;
  }
  if (decoding.protocol) {
    options.own_protocol = std::make_shared<feeds::OwnProtocol>(*decoding.protocol);
  }
  if (decoding.date) {
    options.date = std::chrono::sys_days(*decoding.date);
  }
  if (!decoding.venue.empty()) {
    options.venue = decoding.venue;
  }
  if (!decoding.symbol_map.empty()) {
    options.symbol_map = decoding.symbol_map;
  }
  return options;
}

feeds::UdpFeedOptions udp_options_of(const std::string& address, const ListenOptions& options) {
  feeds::UdpFeedOptions udp{
      .lines = {{feeds::resolve_address(address, address), options.interface}},
      .from_first = options.from_first,
      .socket_buffer = options.socket_buffer};
  if (!options.line_b.empty()) {
    udp.lines.push_back({feeds::resolve_address("line_b", options.line_b),
                         options.interface_b.empty() ? options.interface : options.interface_b});
  }
  for (std::size_t line = 0; line < udp.lines.size(); ++line) {
    const std::string& host = line == 0 ? options.source : options.source_b;
    if (!host.empty()) {
      udp.lines[line].source = feeds::resolve_address("source", host + ":0");
    }
  }
  if (!options.recover.empty()) {
    udp.recover = feeds::resolve_address("recover", options.recover);
  }
  require(options.reorder >= 0ns, address, "reorder must be 0 or more.");
  return udp;
}

void require_binary_trades(engine::OpenInput& input, bool is_alone) {
  if (input.descriptor() >= 0) {
    throw feeds::FeedError(input.name(), "this is a pipe or a device. Give a file.");
  }
  input.read_head();
  if (input.table() != nullptr && input.table()->has_head()) {
    throw feeds::FeedError(input.name(), at_byte(0),
                           "this is not a capture, or a binary file of a built-in feed. Make a "
                           ".tape of a text table with `tapeline merge`.");
  }
  if (input.table() == nullptr && !input.is_capture() && !is_alone) {
    throw feeds::FeedError(input.name(),
                           "only captures are read together. Make it a source of its own.");
  }
}

/// The inputs of one source, planned and opened as a job's are.
struct Part {
  Part(engine::Plan its_plan, feeds::Workers& workers) : plan(std::move(its_plan)), inputs(plan) {
    plan.workers = &workers;
    for (engine::OpenInput& input : inputs.all()) {
      if (!plan.is_live) {
        require_binary_trades(input, inputs.size() == 1);
      }
    }
    engine::complete_plan(plan, inputs);
    space.emplace(engine::limits_of(plan), workers);
    pipeline = engine::make_trade_pipeline(plan, inputs, unwatched);
    const std::vector plans(plan.is_live ? 0 : plan.ports.size(), feeds::SortPlan::whole);
    pipeline->start_sorters(plans, *space);
  }

  [[nodiscard]] Report report() { return engine::report_of(*pipeline, inputs, {}, {}); }

  engine::Plan plan;
  engine::Inputs inputs;
  Progress unwatched;
  std::optional<feeds::SortSpace> space;
  std::unique_ptr<engine::Pipeline> pipeline;
  std::optional<Report> ending;  ///< Once its source has come to its own end.
};

/// All the ports of a part. Only empty files make more than one.
class PartSource final : public Source<Trade> {
 public:
  explicit PartSource(Part& part) : part_(&part), checks_clock_(part.plan.is_live) {
    std::vector<std::uint32_t> ports(part.plan.ports.size());
    std::iota(ports.begin(), ports.end(), 0U);
    source_ = std::get<0>(part.pipeline->make_source(ports));
  }

  void open(const Context& context) override { source_->open(context); }
  [[nodiscard]] std::span<Doorbell* const> doorbells() noexcept override {
    return source_->doorbells();
  }
  bool wind_down() override { return source_->wind_down(); }

  Step poll(std::chrono::nanoseconds now, Output<Trade>& output) override {
    // On another clock, gaps would wait for ever or not at all.
    if (std::exchange(checks_clock_, false)) [[unlikely]] {
      require(now > utc_now() - 24h && now < utc_now() + 24h, part_->pipeline->title_of(0),
              "the graph's clock is not UTC. Set RunOptions::clock to tapeline::utc_now.");
    }
    const Step step = source_->poll(now, output);
    if (step.done) [[unlikely]] {
      part_->ending = part_->report();
    }
    return step;
  }

 private:
  Part* part_;
  std::unique_ptr<Source<Trade>> source_;
  bool checks_clock_;
};

std::vector<Finding> findings_in(const std::vector<Diagnostic>& diagnostics) {
  std::vector<Finding> found;
  found.reserve(diagnostics.size());
  for (Diagnostic one : diagnostics) {
    std::string input = std::exchange(one.input, {});
    found.push_back({std::move(input), one.text()});
  }
  return found;
}

}  // namespace

std::chrono::nanoseconds utc_now() noexcept { return std::chrono::nanoseconds(feeds::utc_now()); }

struct FeedSet::State {
  NameTable names;
  feeds::Workers workers;
  std::deque<feeds::DeduplicationCounts> left_out;      // By each source that pairs its own trades.
  std::vector<std::optional<std::uint32_t>> paired_in;  // By input: that source's first.
  std::vector<std::string> addresses;
  tapeline::detail::Arena reserve;
  std::deque<Part> parts;

  Part& add(engine::Plan plan, const DecodeOptions& decoding, engine::Embedding embedding) {
    if (plan.is_live && addresses.empty()) {
      names.reserve();
      feeds::reserve_for_decoders(reserve);
    }
    embedding.names = &names;
    embedding.reserve = plan.is_live ? &reserve : nullptr;
    embedding.first_input = static_cast<std::uint32_t>(paired_in.size());
    plan.embedding = embedding;
    plan.records = Records::trades;
    plan.job.gap_wait = decoding.gap_wait;
    Part& part = parts.emplace_back(std::move(plan), workers);
    paired_in.insert(
        paired_in.end(), part.inputs.size(),
        embedding.left_out != nullptr ? std::optional(embedding.first_input) : std::nullopt);
    return part;
  }
};

FeedSet::FeedSet() : state_(std::make_unique<State>()) {}

FeedSet::~FeedSet() = default;

std::unique_ptr<Source<Trade>> FeedSet::read(const std::vector<std::string>& paths,
                                             const DecodeOptions& decoding,
                                             const ReadOptions& options) {
  require(!paths.empty(), "FeedSet::read", "give at least one path.");
  require(options.line_b.empty() || !options.stream.empty(), paths.front(),
          "line_b needs line A's address in `stream`.");
  feeds::FeedOptions shared = options_of(paths.front(), decoding);
  if (!options.stream.empty()) {
    shared.stream = feeds::resolve_address("stream", options.stream);
  }
  if (!options.line_b.empty()) {
    shared.line_b = feeds::resolve_address("line_b", options.line_b);
  }
  engine::Plan plan{{.sort = true, .memory = options.memory}};
  if (!options.temp_dir.empty()) {
    plan.job.temp_dir = options.temp_dir;
  }
  for (const std::string& path : paths) {
    engine::InputSpec& input = plan.inputs.emplace_back();
    input.path = path;
    input.size = feeds::size_of_file(path);
    input.feed = shared;
  }
  auto* const left_out = options.keep_duplicates ? nullptr : &state_->left_out.emplace_back();
  return std::make_unique<PartSource>(
      state_->add(std::move(plan), decoding, {.left_out = left_out}));
}

std::unique_ptr<Source<Trade>> FeedSet::listen(const std::string& address,
                                               const DecodeOptions& decoding,
                                               const ListenOptions& options) {
  engine::Plan plan{.job = {.reorder = options.reorder},
                    .order = engine::Order::streaming,
                    .is_live = true,
                    .keeps_time = true};
  engine::InputSpec& input = plan.inputs.emplace_back();
  input.path = address;
  input.feed = options_of(address, decoding);
  input.udp = udp_options_of(address, options);
  try {
    engine::check_live_input(input);
  } catch (const UsageError& error) {
    throw std::invalid_argument(error.what());
  }
  Part& part = state_->add(std::move(plan), decoding, {.sends_marks = options.marks});
  const feeds::StreamSummary stream = part.report().streams.front();
  for (std::size_t line = 0; line < (options.line_b.empty() ? 1U : 2U); ++line) {
    state_->addresses.push_back(stream.report.lines[line].address.text());
  }
  part.inputs[0].about().name = stream.address.text();
  return std::make_unique<PartSource>(part);
}

std::unique_ptr<Operator<Trade, Trade>> FeedSet::deduplicate() const {
  using Mode = feeds::DeduplicationOptions::Mode;
  return feeds::make_deduplicating(state_->names,
                                   {.mode = state_->addresses.empty() ? Mode::sorted : Mode::live,
                                    .paired_in = state_->paired_in});
}

std::uint64_t FeedSet::duplicates() const noexcept {
  std::uint64_t total = 0;
  for (const feeds::DeduplicationCounts& counts : state_->left_out) {
    total += counts.duplicates;
  }
  return total;
}

const std::vector<std::string>& FeedSet::addresses() const noexcept { return state_->addresses; }

const NameTable& FeedSet::names() const noexcept { return state_->names; }

Report FeedSet::report() const {
  Report all{.duplicates = duplicates()};
  for (Part& part : state_->parts) {
    if (part.ending) {
      engine::append(all, *part.ending);
      continue;
    }
    engine::add_input_notes(all, part.inputs);
    all.losses.emplace_back(part.inputs[0].name(), "",
                            "the run ended before all its trades had been given, so the last of "
                            "the tape may have holes.");
  }
  return all;
}

std::vector<Finding> FeedSet::losses() const { return findings_in(report().losses); }

std::vector<Finding> FeedSet::notes() const { return findings_in(report().notes); }

}  // namespace tapeline
