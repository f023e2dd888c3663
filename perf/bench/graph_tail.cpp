#include "perf/bench/graph_tail.hpp"

#include "engine/graph/operators.hpp"
#include "perf/rig/pass_on.hpp"

namespace tapeline::perf {
namespace {

/// Of a trade's copies, it notes the last.
class NoteTaker final : public Sink<Trade> {
 public:
  NoteTaker(Arrivals& arrivals, std::uint64_t Trade::* number, std::size_t copies) noexcept
      : arrivals_(&arrivals), number_(number), copies_(copies) {}

  std::size_t push(std::span<const Item<Trade>> batch) override {
    for (const Item<Trade>& item : batch) {
      if (++seen_ == copies_) {
        seen_ = 0;
        arrivals_->note(item.value.*number_, item.value.has(TradeFlag::late));
      }
    }
    return batch.size();
  }

 private:
  Arrivals* arrivals_;
  std::uint64_t Trade::* number_;
  std::size_t copies_;
  std::size_t seen_ = 0;
};

// Routes are expressions, as in a job file.
Dispatch<Trade> dispatch_of(DispatchStyle style, const NameTable& names) {
  if (style != DispatchStyle::hash && style != DispatchStyle::numeric) {
    return {style};
  }
  const char* const route = style == DispatchStyle::hash ? "symbol" : "seq";
  return feeds::dispatch_by(style,
                            feeds::trade_expression(route, feeds::want_of(style), names, {}));
}

}  // namespace

void GraphTail::run(Graph& graph, Stream<Trade> trades, RunOptions options) const {
  std::size_t copies = 1;
  if (engine->spread) {
    const auto [style, width] = *engine->spread;
    const Channels<Trade> channels = graph.add_each(
        "pass", [](std::size_t /*channel*/) { return std::make_unique<PassOn>(); },
        graph.dispatch("split", graph.region("region", {.width = width, .max_width = width}),
                       trades, dispatch_of(style, *names)));
    trades = graph.rejoin("rejoin", channels);
    copies = style == DispatchStyle::broadcast ? width : 1;
  }
  if (engine->make_operator) {
    trades = graph.add("operator", engine->make_operator(), trades);
  }
  graph.sink("out", std::make_unique<NoteTaker>(*arrivals, number, copies), trades);
  pin_to(cores->consumer);
  options.idle = Idle::spin;
  options.fusion = {.scheme = FusionScheme::manual, .elements = cores->consumer.size()};
  options.on_start = [this](const RunReport& /*report*/) { signals->is_listening = true; };
  graph.run(options);
}

std::string symbol_text(std::uint32_t symbol) { return "S" + std::to_string(symbol); }

const NameTable& symbol_names() {
  struct Filled : NameTable {
    Filled() {
      for (std::uint32_t symbol = 0; symbol < symbol_count; ++symbol) {
        static_cast<void>(add_instrument("XPSX", symbol_text(symbol), 0));
      }
    }
  };
  static const Filled names;
  return names;
}

}  // namespace tapeline::perf
