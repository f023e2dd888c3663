#include <fmt/core.h>

#include <tapeline/feeds/detail/trades/trade_reader.hpp>
#include <tapeline/feeds/detail/trades/trade_words.hpp>

#include "bounds.hpp"
#include "merge_options.hpp"
#include "table_pipeline.hpp"

namespace tapeline::job {
namespace {

/// A trade's group, by its names and not their numbers, which also tell inputs apart.
class TradeGroup {
 public:
  TradeGroup(const std::vector<std::string>& columns, const NameTable& names) : names_(&names) {
    fields_.reserve(columns.size());
    for (const std::string& column : columns) {
      fields_.push_back(parse_choice<Field>("--group-by", feeds::folded(column),
                                            {{"symbol", Field::symbol},
                                             {"venue", Field::venue},
                                             {"side", Field::side},
                                             {"kind", Field::kind},
                                             {"conditions", Field::conditions}}));
    }
  }

  std::string_view operator()(const Trade& trade) {
    text_.clear();
    for (const Field field : fields_) {
      feeds::append_csv_field(text_, text_of(trade, field));
    }
    return text_;
  }

 private:
  enum class Field : std::uint8_t { symbol, venue, side, kind, conditions };

  [[nodiscard]] std::string_view text_of(const Trade& trade, Field field) const noexcept {
    switch (field) {
      case Field::symbol:
        return names_->instrument(trade.instrument).symbol;
      case Field::venue:
        return names_->instrument(trade.instrument).venue;
      case Field::side:
        return feeds::side_words[static_cast<std::size_t>(trade.side())];
      case Field::kind:
        return feeds::kind_words[static_cast<std::size_t>(trade.kind())];
      default:
        return names_->conditions(trade.conditions);
    }
  }

  const NameTable* names_;
  std::vector<Field> fields_;
  std::string text_;
};

std::int64_t Trade::* key_of(const MergeJob& job) {
  const std::string key = feeds::folded(job.key.value_or("ts_event"));
  if ((key != "ts_event" && key != "ts_recv") ||
      job.key_type.value_or(feeds::KeyType::time) != feeds::KeyType::time) {
    throw UsageError(
        "--key: trades are ordered by the time ts_event or ts_recv. To say which column holds "
        "ts_event, add ,time=COLUMN to the input.");
  }
  return key == "ts_event" ? &Trade::ts_event : &Trade::ts_recv;
}

class TradePipeline final : public TablePipeline<Trade, feeds::TradeReader, feeds::TradeSchema> {
 public:
  TradePipeline(const Plan& its_plan, Inputs& inputs)
      : TablePipeline(its_plan),
        group_of_(plan->job.group_by, names_),
        options_(merge_options_for(*plan, {.type = feeds::KeyType::time, .unit = 1})) {
    const MergeJob& job = plan->job;
    check_source_column({{}, 1, {feeds::trade_columns.begin(), feeds::trade_columns.end()}});
    schema.names = &names_;
    schema.key = key_of(job);
    schema.needs_ts_recv = schema.key == &Trade::ts_recv || options_.max_ahead;
    feeds::TextTable* const model = model_among(inputs.headed());
    if (model != nullptr && (job.from || job.to)) {
      schema.selection = select_by_time(job, feeds::event_times(*model), notes);
    }
    start_readers(inputs);
  }

  [[nodiscard]] Place place_of(const MergeError& error) const override {
    const Trade trade = dynamic_cast<const RecordError<Trade>&>(error).record();
    return {readers[error.port()].line_of(error.record_number()),
            feeds::show_time(trade.*schema.key)};
  }
  [[nodiscard]] std::uint64_t line_of(const feeds::Disorder& disorder,
                                      std::uint32_t input) const override {
    return readers[input].line_of(disorder.number());
  }

 private:
  std::unique_ptr<feeds::Sorter<Trade>> make_sorter(feeds::TradeReader& reader,
                                                    feeds::SortPlan sort_plan,
                                                    feeds::SortSpace& space) const override {
    return feeds::make_sorter(reader, schema.key, sort_plan, space);
  }

  Stream<Trade> merge(Graph& graph, const std::vector<Stream<Trade>>& ports) override {
    if (schema.key == &Trade::ts_recv) {
      options_.max_ahead.reset();  // A time is never ahead of itself.
      return merge_by<&Trade::ts_recv>(graph, ports);
    }
    return options_.max_ahead ? merge_by<&Trade::ts_event, &Trade::ts_recv>(graph, ports)
                              : merge_by<&Trade::ts_event>(graph, ports);
  }
  template <auto KeyOf, auto ReceivedOf = nullptr>
  Stream<Trade> merge_by(Graph& graph, const std::vector<Stream<Trade>>& ports) {
    const std::string name(merge_node);
    return plan->grouped()
               ? graph.grouped_merge_by<KeyOf, ReceivedOf>(name, options_, ports, group_of_)
               : graph.merge<KeyOf, ReceivedOf>(name, options_, ports);
  }

  std::unique_ptr<Sink<Trade>> make_sink(feeds::SinkSetup setup) override {
    return feeds::make_trade_sink(std::move(setup), names_);
  }
  std::unique_ptr<Sink<Rejected<Trade>>> make_reject_sink(feeds::RejectLog& log) override {
    return feeds::make_trade_reject_sink(log, names_);
  }

  NameTable names_;
  TradeGroup group_of_;
  MergeOptions options_;
};

}  // namespace

std::unique_ptr<Pipeline> make_trade_pipeline(const Plan& plan, Inputs& inputs) {
  return std::make_unique<TradePipeline>(plan, inputs);
}

}  // namespace tapeline::job
