#include "simulation/pipeline/run.hpp"

#include <deque>
#include <memory>

#include <tapeline/pinning/detail/assembly.hpp>
#include <tapeline/pinning/graph.hpp>

#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/status_board.hpp"
#include "feeds/wire/recovery/recovery_link.hpp"
#include "simulation/pipeline/host.hpp"

namespace tapeline::simulation::pipeline {
namespace {

using std::chrono::nanoseconds;

/// Passes on the trades that `keeps` accepts, and now and then takes none.
class Sieve final : public Operator<Trade, Trade> {
 public:
  Sieve(const Host& host, std::function<bool(const Trade&)> keeps)
      : host_(&host), keeps_(std::move(keeps)) {}

  std::size_t push(std::size_t /*input*/, std::span<const Item<Trade>> batch,
                   Output<Trade>& output) override {
    batch = batch.first(host_->stumbles(10) ? 0 : std::min(batch.size(), output.room()));
    for (const Item<Trade>& item : batch) {
      keeps_(item.value) ? output.emit(item) : output.filter(item.value);
    }
    return batch.size();
  }

 private:
  const Host* host_;
  std::function<bool(const Trade&)> keeps_;
};

class Run {
 public:
  Run(const Market& market, Random& random, std::ostream* log)
      : market_(&market), random_(&random), log_(log), host_{&random, market.calm_at} {
    outcome_.has_hold = !random.one_in(3);
    outcome_.host_clock_jumps = random.one_in(4);
    if (outcome_.host_clock_jumps) {
      step_clock(random.pick({100 * microsecond, 3 * market.gap_wait, 3600 * second}));
      step_clock(random.pick({3 * market.gap_wait, 3600 * second, 3600 * second}));
    }
    for (const auto& [time, error] : host_.errors) {
      note(time, "the host's clock is out by " + std::to_string(error / microsecond));
    }
    schema_.kinds.quotes = market.has_quotes;
    schema_.statuses = &board_;
    schema_.losses = feeds::Losses::at_once;
    build();
  }

  Outcome finish() && {
    detail::Blueprint& blueprint = detail::blueprint_of(graph_);
    const detail::GraphShape shape = detail::active_part(blueprint.shape()).shape;
    std::vector<std::size_t> labels(shape.nodes.size());
    std::ranges::generate(labels, [&, most = random_->pick<std::size_t>({1, 3, 100})] {
      return random_->below(most);
    });
    const auto ring = random_->pick<std::size_t>({1, 3, 64});
    detail::Assembly assembly(blueprint, {detail::fuse_by_label(shape, labels)}, {ring, ring});

    const std::int64_t wait = market_->gap_wait;
    for (const std::int64_t tick = wait / random_->pick({1, 4}); host_.now < host_.calm_at;) {
      const auto elements = assembly.elements();
      for (std::size_t steps = random_->below(3 * elements.size()); steps > 0; --steps) {
        elements[random_->below(elements.size())].step(clock());
      }
      host_.now += 1 + (host_.stumbles(40) ? random_->up_to(4 * wait) : random_->up_to(tick));
    }
    // Each gap that is left may take a wait of its own.
    for (int quiet = 0; quiet < 6 || host_.now < market_->last_arrival + 6 * wait;
         host_.now += wait) {
      quiet = settle(assembly) ? 0 : quiet + 1;
    }
    note(host_.now, "stopping");
    outcome_.sent_before_stop = outcome_.sent.size();
    std::ranges::for_each(assembly.elements(), &detail::Element::stop_sources);
    for (const std::int64_t limit = host_.now + second + 2 * wait;
         host_.now < limit && !assembly.done(); host_.now += wait) {
      settle(assembly);
    }
    require_that(assembly.done(), "the run does not end when it is stopped");
    outcome_.ledger = assembly.ledger();
    outcome_.late = graph_.counters().value("merge", "late");
    read_reports();
    return std::move(outcome_);
  }

 private:
  [[nodiscard]] nanoseconds clock() const { return nanoseconds(host_.clock_at(host_.now)); }

  void step_clock(std::int64_t size) {
    const std::int64_t time = opening + random_->up_to(market_->calm_at - opening);
    const std::int64_t step = random_->pick({size, -size});
    auto later = host_.errors.emplace(time, host_.clock_at(time) - time).first;
    for (; later != host_.errors.end(); ++later) {
      later->second += step;
    }
  }

  void note(std::int64_t time, const std::string& event) const {
    if (log_ != nullptr) {
      *log_ << std::max<std::int64_t>(time - opening, 0) / microsecond << ' ' << event << '\n';
    }
  }

  /// Returns whether there was any work.
  bool settle(detail::Assembly& assembly) const {
    std::size_t rounds = 0;
    for (std::size_t quiet = 0; quiet < 3; ++quiet, ++rounds) {
      require_that(rounds < 100'000, "the run never comes to rest");
      for (detail::Element& element : assembly.elements()) {
        quiet = element.step(clock()).work == 0 ? quiet : 0;
      }
    }
    return rounds > 3;
  }

  void build() {
    std::vector<Stream<Trade>> ports;
    for (const Venue& venue : market_->venues) {
      const std::string name = "feed" + std::to_string(ports.size());
      ports.push_back(graph_.source(
          name, feeds::make_live_source(open_feed(venue, name), {.has_hold = outcome_.has_hold})));
    }
    MergeOptions options{.capacity = random_->pick<std::size_t>({2, 16, 256}), .buffer = 16};
    if (outcome_.has_hold) {
      options.max_hold = nanoseconds(market_->gap_wait / random_->pick({100, 4, 1}));
      options.max_ahead = nanoseconds(second);
      options.late_target = random_->one_in(3) ? std::optional(0.01) : std::nullopt;
    }
    Stream<Trade> tape = graph_.merge<&Trade::ts_event, &Trade::ts_recv>("merge", options, ports);
    tape =
        graph_.add("probe",
                   std::make_unique<Sieve>(
                       host_,
                       [this](const Trade& trade) {
                         const Instrument& named = names_.instrument(trade.instrument);
                         note(host_.now, "merged " + std::to_string(trade.seq) + " of venue " +
                                             std::to_string(named.input));
                         outcome_.merged.push_back({trade, named.input, std::string(named.symbol)});
                         return true;
                       }),
                   tape);
    auto channels = graph_.dispatch(
        "split", graph_.region("region", {1 + random_->below(4)}), tape,
        random_->one_in(2) ? Dispatch<Trade>::round_robin() : Dispatch<Trade>::hash(&Trade::price));
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
      channels[channel] = graph_.add("keep[" + std::to_string(channel) + "]",
                                     std::make_unique<Sieve>(host_, is_kept), channels[channel]);
    }
    BatchOptions batch{.records = random_->pick<std::size_t>({1, 7, 1000})};
    (random_->one_in(2) ? batch.age : batch.idle) = nanoseconds(market_->gap_wait / 2);
    graph_.sink("out", std::make_unique<FlakySink>(batch, host_, outcome_),
                graph_.rejoin("rejoin", channels));
  }

  feeds::LiveInput& open_feed(const Venue& venue, const std::string& name) {
    const auto number = static_cast<std::uint32_t>(inputs_.size());
    const auto day = std::chrono::sys_days(std::chrono::days(midnight / second / 86'400));
    const Dialect& dialect = *venue.dialect;
    inputs_.push_back({name,
                       number,
                       {std::string(dialect.feed),
                        dialect.names_venues ? std::nullopt : std::optional(name), day}});
    std::vector<std::unique_ptr<feeds::DatagramReceiver>> lines;
    lines.reserve(venue.lines.size());
    for (const std::vector<Datagram>& line : venue.lines) {
      lines.push_back(std::make_unique<FakeSocket>(host_, 10 * number + lines.size(), line));
    }
    feeds::UdpFeedOptions options{.gap_wait = nanoseconds(market_->gap_wait)};
    feeds::RecoveryLink link;
    if (venue.has_server) {
      auto replies = std::make_unique<FakeSocket>(host_, 99, std::vector<Datagram>());
      options.recover = replies->address();
      const feeds::ReplayService& service =
          feeds::replay_service_of(feeds::catalogue().protocol_of(dialect.feed));
      const bool is_tcp = service.write_request == nullptr && service.make_session == nullptr;
      link.calls.pace = is_tcp ? feeds::tcp_pace : service.pace;
      link.calls.ask = [this, &venue, socket = replies.get(),
                        whole = link.calls.pace.most_per_request != 0](const auto& range) {
        for (std::string& reply : replies_to(venue, range, whole, host_.now, *random_)) {
          if (!host_.stumbles(4)) {
            socket->expect({host_.now + random_->up_to(market_->gap_wait / 2), std::move(reply)});
          }
        }
      };
      link.replies = std::move(replies);
    }
    return *feeds_.emplace_back(
        feeds::open_udp_feed(inputs_.back(), schema_, options, std::move(lines), std::move(link)));
  }

  void read_reports() {
    for (std::size_t venue = 0; venue < feeds_.size(); ++venue) {
      const feeds::StreamReport report = feeds_[venue]->stream().value().report;
      outcome_.venues.push_back({{},
                                 tapeline::texts_of(inputs_[venue].findings.losses()),
                                 report.missing,
                                 report.recovered,
                                 report.restarts});
    }
    for (const feeds::FeedInput& input : inputs_) {
      for (const std::string& loss : tapeline::texts_of(input.findings.losses())) {
        note(host_.now, input.name + ": " + loss);
      }
    }
    std::vector<Status> losses;
    while (const std::optional<Status> status = statuses_->pop()) {
      if (is_loss(status->kind)) {
        losses.push_back(*status);
      }
      if (status->kind == StatusKind::gap) {
        const std::uint32_t venue = names_.instrument(status->instrument).input;
        note(host_.now, "venue " + std::to_string(venue) + " gave up " +
                            std::to_string(status->first) + " to " + std::to_string(status->last));
        outcome_.venues[venue].gaps.push_back(*status);
      }
    }
    require_that(std::ranges::is_permutation(losses, outcome_.losses),
                 "a loss does not reach the sink once");
  }

  const Market* market_;
  Random* random_;
  std::ostream* log_;
  Host host_;
  Outcome outcome_;
  NameTable names_;
  feeds::StatusBoard board_;
  feeds::StatusQueue* statuses_ = &board_.subscribe(/*wants_losses=*/true);
  feeds::TradeSchema schema_{&names_};
  std::deque<feeds::FeedInput> inputs_;
  std::vector<std::unique_ptr<feeds::LiveInput>> feeds_;
  Graph graph_;
};

}  // namespace

Outcome run(const Market& market, Random& random, std::ostream* log) {
  return Run(market, random, log).finish();
}

}  // namespace tapeline::simulation::pipeline
