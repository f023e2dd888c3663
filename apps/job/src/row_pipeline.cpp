#include <fmt/core.h>

#include <tapeline/feeds/detail/rows/row_reader.hpp>

#include "bounds.hpp"
#include "merge_options.hpp"
#include "table_pipeline.hpp"

namespace tapeline::job {
namespace {

using feeds::KeyType;
using feeds::Row;

class RowPipeline final : public TablePipeline<Row, feeds::RowReader, feeds::RowSchema> {
 public:
  RowPipeline(const Plan& its_plan, Inputs& inputs, std::optional<KeyType> key_type)
      : TablePipeline(its_plan) {
    const MergeJob& job = plan->job;
    const std::vector<feeds::TextTable*> tables = inputs.headed();
    if (!tables.empty()) {
      adopt_columns(tables);
    }
    if (plan->order != Order::stacked || job.from || job.to) {
      schema.key = feeds::plan_keys(tables, job.key, key_type);
    }
    if (schema.key.doubt) {
      notes.push_back(*schema.key.doubt);
    }
    if (feeds::TextTable* const model = model_among(tables)) {
      select(*model);
    } else {
      schema.key.unit = 1;  // With no rows, any window will do.
    }
    options_ = merge_options_for(*plan, schema.key);
    narrow_rings_for_long_rows(tables);
    start_readers(inputs);
  }

  [[nodiscard]] Place place_of(const MergeError& error) const override {
    // The row's text is still held, since the merge did not let go of it.
    const Row row = dynamic_cast<const RecordError<Row>&>(error).record();
    feeds::CsvRecord record;
    record.parse(row.text(), {}, true);
    const feeds::TextTable& table = readers[row.input].table();
    const std::string& name = table.head().header.names[schema.key.column_in(table)];
    return {row.line, feeds::excerpt(record.fields()[schema.header.find(name, "--key")])};
  }
  [[nodiscard]] std::uint64_t line_of(const feeds::Disorder& disorder,
                                      std::uint32_t /*input*/) const override {
    return disorder.line();
  }

 private:
  void adopt_columns(const std::vector<feeds::TextTable*>& tables) {
    schema.header = tables.front()->head().header;
    // Other columns explain more than whatever would then be wrong with the key.
    for (const feeds::TextTable* table : tables) {
      static_cast<void>(table->head().header.places_of(schema.header));
    }
    check_source_column(schema.header);
    std::vector<std::size_t> columns;
    columns.reserve(plan->job.group_by.size());
    for (const std::string& name : plan->job.group_by) {
      columns.push_back(schema.header.find(name, "--group-by"));
    }
    if (plan->grouped()) {
      schema.groups = &groups_.emplace(std::move(columns));
    }
  }

  // A row in a ring keeps its text in memory.
  void narrow_rings_for_long_rows(const std::vector<feeds::TextTable*>& tables) {
    constexpr std::size_t most_text = std::size_t{8} << 20U;
    constexpr std::size_t usual_longest = 512;
    std::size_t longest = 0;
    for (const feeds::TextTable* table : tables) {
      longest = std::max(longest, table->head().longest_row);
    }
    if (longest > usual_longest) {
      most_in_flight = std::max<std::size_t>(2, most_text / longest);
      options_.capacity =
          std::clamp<std::size_t>(*most_in_flight / tables.size(), 2, options_.capacity);
    }
  }

  void select(feeds::TextTable& model) {
    const MergeJob& job = plan->job;
    if (!job.from && !job.to) {
      return;
    }
    if (schema.key.type != KeyType::time) {
      schema.selection.from = bound("--from", job.from);
      schema.selection.to = bound("--to", job.to);
      return;
    }
    const auto times = select_by_time(job, {model, schema.key.column_in(model)}, notes);
    schema.selection.from = times.from ? std::optional(feeds::RowKey{*times.from}) : std::nullopt;
    schema.selection.to = times.to ? std::optional(feeds::RowKey{*times.to}) : std::nullopt;
  }

  [[nodiscard]] std::optional<feeds::RowKey> bound(std::string_view flag,
                                                   const std::optional<std::string>& text) const {
    feeds::RowKey key;
    if (text &&
        key.parse(*text, schema.key.type, feeds::DecimalMark::point) != feeds::Fault::none) {
      throw UsageError(fmt::format(
          "{}: '{}' is not {}, as the keys are. If they are times, add ,unit=s|ms|us|ns to the "
          "inputs.",
          flag, *text, schema.key.type == KeyType::integer ? "an integer" : "a number"));
    }
    return text ? std::optional(key) : std::nullopt;
  }

  std::unique_ptr<feeds::Sorter<Row>> make_sorter(feeds::RowReader& reader,
                                                  feeds::SortPlan sort_plan,
                                                  feeds::SortSpace& space) const override {
    return feeds::make_sorter(reader, sort_plan, space);
  }

  Stream<Row> merge(Graph& graph, const std::vector<Stream<Row>>& ports) override {
    return schema.key.has_long_keys() ? merge_by<&Row::long_key>(graph, ports)
                                      : merge_by<&Row::key>(graph, ports);
  }
  template <auto KeyOf>
  Stream<Row> merge_by(Graph& graph, const std::vector<Stream<Row>>& ports) {
    const std::string name(merge_node);
    return plan->grouped() ? graph.grouped_merge<KeyOf, &Row::group>(name, options_, ports)
                           : graph.merge<KeyOf>(name, options_, ports);
  }

  std::unique_ptr<Sink<Row>> make_sink(feeds::SinkSetup setup) override {
    return feeds::make_row_sink(std::move(setup), schema.header.names);
  }
  std::unique_ptr<Sink<Rejected<Row>>> make_reject_sink(feeds::RejectLog& log) override {
    return feeds::make_row_reject_sink(log);
  }
  [[nodiscard]] bool reads_cheaply() const override {
    return std::ranges::all_of(readers, [](const feeds::RowReader& reader) {
      return reader.has_shortcut() && !reader.table().cursor().window().stream().is_decoded();
    });
  }
  void discard(std::span<const Row> rows) const noexcept override {
    feeds::BlockReleaser releaser;
    for (const Row& row : rows) {
      releaser.release(row.block);
    }
    releaser.flush();
  }

  std::optional<feeds::GroupTable> groups_;
  MergeOptions options_;
};

}  // namespace

std::unique_ptr<Pipeline> make_row_pipeline(const Plan& plan, Inputs& inputs,
                                            std::optional<KeyType> key_type) {
  return std::make_unique<RowPipeline>(plan, inputs, key_type);
}

}  // namespace tapeline::job
